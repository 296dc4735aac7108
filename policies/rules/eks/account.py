"""Rules on the tags and KMS keys that an EKS cluster's resources get."""

import re
from collections import Counter

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.storage import (
    AwsStoreSpec,
    EbsSpec,
)

# AWS allows 50 tags on a resource. EKS, Karpenter, the autoscaler and gpuyard use the rest.
_MOST_TAGS = 30
_TAG_KEY, _TAG_VALUE = r"[\w .:/+@-]{1,128}", r"[\w .:/=+@-]{0,256}"
_RESERVED_TAGS = ("aws:", "eks:", "gpuyard.io/", "k8s.io/", "karpenter.k8s.aws/", "karpenter.sh/", "kubernetes.io")


@cluster_rule("tag")
def tags_fit_every_service(cluster: Cluster) -> Problems:
    """Tags have a form that IAM, EKS and the EBS driver all accept, and no key of AWS, Kubernetes or gpuyard."""
    tags = cluster.spec.tags if cluster.spec.eks else {}
    for key, value in sorted(tags.items()):
        if key.lower().startswith(_RESERVED_TAGS):
            message = f"{key} belongs to AWS, Kubernetes or gpuyard, which find their resources by such tags."
            yield Problem(f"tags.{key}", message, "Use a key of your own, such as cost-center.")
        elif not re.fullmatch(_TAG_KEY, key) or not re.fullmatch(_TAG_VALUE, value):
            fix = "Use letters, digits, spaces and _ . : / + @ -, up to 128 in a key and 256 in a value."
            yield Problem(f"tags.{key}", "Some of the cluster's resources would refuse this tag.", fix)
    for key, count in Counter(key.lower() for key in tags).items():
        if count > 1:
            yield Problem("tags", f"IAM treats the {count} spellings of {key} as one key.", "Keep one spelling.")
    if len(tags) > _MOST_TAGS:
        yield Problem(
            "tags",
            f"Only {_MOST_TAGS} tags fit on a resource beside those of EKS and gpuyard.",
            "Remove some of `tags`.",
        )


@cluster_rule("kms-key")
def keys_are_in_the_region(cluster: Cluster) -> Problems:
    """A KMS key is in the cluster's region."""
    if not (eks := cluster.spec.eks) or not eks.zones:
        return
    stores = {name: spec for name, spec in cluster.storage.items() if isinstance(spec, AwsStoreSpec | EbsSpec)}
    keys = {"eks.kmsKey": eks.kms_key} | {f"storage.{name}.kmsKey": spec.kms_key for name, spec in stores.items()}
    region = region_of(eks.zones[0])
    for path, arn in keys.items():
        if arn and arn.split(":")[3] != region:
            yield Problem(path, f"The key is in {arn.split(':')[3]}.", f"Use a key, or a replica, in {region}.")
