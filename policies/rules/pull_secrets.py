"""Rules on the logins to image registries."""

import re

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster


@cluster_rule("pull-secret")
def one_login_a_registry(cluster: Cluster) -> Problems:
    """Each registry has at most one entry in `pullSecrets`."""
    first: dict[str, str] = {}
    for name, login in sorted(cluster.spec.pull_secrets.items()):
        if first.setdefault(login.registry, name) != name:
            message = f"pullSecrets.{first[login.registry]} is for {login.registry} too, and only one would be used."
            yield Problem(f"pullSecrets.{name}.registry", message, "Remove one, or add a path to each registry.")


@cluster_rule("expiring-pull-secret", "warning")
def logins_last(cluster: Cluster) -> Problems:
    """No pull secret is for ECR, whose passwords expire after twelve hours."""
    for name, login in sorted(cluster.spec.pull_secrets.items()):
        if re.match(r"\d{12}\.dkr\.ecr\.", login.registry):
            fix = "Remove it: EKS nodes pull from ECR with their role. Elsewhere, use ECR's credential provider."
            yield Problem(f"pullSecrets.{name}", "An ECR password expires after twelve hours.", fix)
