"""The rule on a pool's own AWS tags."""

import re

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.policies.rules.eks.account import _MOST_TAGS, _RESERVED_TAGS, _TAG_KEY, _TAG_VALUE
from gpuyard.spec.resolved import Cluster


@cluster_rule("tag")
def pools_tags_fit_too(cluster: Cluster) -> Problems:
    for pool in cluster.pools.values():
        path = f"pools.{pool.name}.tags"
        for key, value in sorted(pool.spec.tags.items()):
            if key.lower().startswith(_RESERVED_TAGS):
                message = f"{key} belongs to AWS, Kubernetes or gpuyard, which find their resources by such tags."
                yield Problem(f"{path}.{key}", message, "Use a key of your own, such as cost-center.")
            elif not re.fullmatch(_TAG_KEY, key) or not re.fullmatch(_TAG_VALUE, value):
                fix = "Use letters, digits, spaces and _ . : / + @ -, up to 128 in a key and 256 in a value."
                yield Problem(f"{path}.{key}", "Some of the pool's resources would refuse this tag.", fix)
        if len(cluster.spec.tags) <= _MOST_TAGS < len(cluster.spec.tags | pool.spec.tags):
            message = f"With the cluster's, only {_MOST_TAGS} tags fit beside those of EKS and gpuyard."
            yield Problem(path, message, "Remove some of `tags`.")
