"""The Kubernetes version of an EKS cluster: whether AWS supports it, and whether gpuyard knows it."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.versions import EKS, NEWEST_VERSION, support_notice


@cluster_rule("eks-support", "warning")
def version_is_in_standard_support(cluster: Cluster) -> Problems:
    """A version whose standard support has ended, or ends within 60 days, is pointed out with its price."""
    if (eks := cluster.spec.eks) and (notice := support_notice(eks.version)):
        yield Problem("eks.version", *notice)


@cluster_rule("eks-version")
def newer_version_has_its_parts(cluster: Cluster) -> Problems:
    """A version that is newer than gpuyard comes with its node image and its kube-proxy."""
    if not (eks := cluster.spec.eks) or eks.version in EKS:
        return
    wanted = {
        "eks.image, from the releases of awslabs/amazon-eks-ami": eks.image,
        f"eks.addons.kube-proxy, from `aws eks describe-addon-versions --kubernetes-version {eks.version}`": (
            eks.addons.get("kube-proxy")
        ),
    }
    if missing := [what for what, given in wanted.items() if not given]:
        message = f"gpuyard has no node image and add-ons for Kubernetes {eks.version}."
        yield Problem("eks.version", message, f"Use one of: {', '.join(EKS)}. Or give {'; and '.join(missing)}.")


@cluster_rule("older-addons", "warning")
def newer_version_has_its_addons(cluster: Cluster) -> Problems:
    """On a version that is newer than gpuyard, CoreDNS and metrics-server are given too."""
    if not (eks := cluster.spec.eks) or eks.version in EKS or "kube-proxy" not in eks.addons:
        return
    if missing := [name for name in ("coredns", "metrics-server") if name not in eks.addons]:
        yield Problem(
            "eks.addons",
            f"The cluster gets the {' and '.join(missing)} of Kubernetes {NEWEST_VERSION}, "
            f"which EKS may not offer on {eks.version}.",
            f"Give versions that `aws eks describe-addon-versions --kubernetes-version {eks.version}` lists.",
        )
