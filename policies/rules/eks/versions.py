"""Rules on an EKS cluster's Kubernetes version, and on the AMIs and EKS add-ons that must follow it."""

from collections.abc import Iterator

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.version_skew import MOST_SKEW, minor
from gpuyard.spec.sites.eks.versions import EKS, NEWEST_VERSION, support_notice


@cluster_rule("eks-support", "warning")
def version_is_in_standard_support(cluster: Cluster) -> Problems:
    """The Kubernetes version has more than 60 days of EKS's standard support left, after which it costs more."""
    if (eks := cluster.spec.eks) and (notice := support_notice(eks.version)):
        yield Problem("eks.version", *notice)


@cluster_rule("eks-version")
def newer_version_has_its_parts(cluster: Cluster) -> Problems:
    """A Kubernetes version that gpuyard has no pins for comes with its AMI release and its kube-proxy."""
    if not (eks := cluster.spec.eks) or eks.version in EKS:
        return
    wanted = {
        "eks.image, from the releases of awslabs/amazon-eks-ami": eks.image,
        f"eks.addons.kube-proxy, from `aws eks describe-addon-versions --kubernetes-version {eks.version}`": (
            eks.addon_versions.get("kube-proxy")
        ),
    }
    if missing := [what for what, given in wanted.items() if not given]:
        message = f"gpuyard pins no AMI release and no EKS add-ons for Kubernetes {eks.version}."
        yield Problem("eks.version", message, f"Use one of: {', '.join(EKS)}. Or give {'; and '.join(missing)}.")


@cluster_rule("older-addons", "warning")
def newer_version_has_its_addons(cluster: Cluster) -> Problems:
    """On a Kubernetes version that gpuyard has no pins for, CoreDNS and metrics-server are given too."""
    if not (eks := cluster.spec.eks) or eks.version in EKS or "kube-proxy" not in eks.addon_versions:
        return
    if missing := [name for name in ("coredns", "metrics-server") if name not in eks.addon_versions]:
        yield Problem(
            "eks.addons",
            f"The cluster gets the {' and '.join(missing)} of Kubernetes {NEWEST_VERSION}, "
            f"which EKS may not offer on {eks.version}.",
            f"Give versions that `aws eks describe-addon-versions --kubernetes-version {eks.version}` lists.",
        )


def _skews(cluster: Cluster) -> Iterator[tuple[str, str, int]]:
    """Each version that the file pins: its path, a sentence on it, and how far it is behind the control plane."""
    if not (eks := cluster.spec.eks):
        return
    pinned = {"eks.image": eks.image, "eks.addons.kube-proxy": eks.addon_versions.get("kube-proxy")}
    for pool in cluster.pools.values():
        # Karpenter takes only the date from a release, and finds that day's AMI for the cluster's version.
        if not eks_nodes.own_ami(pool) and not pool.karpenter:
            pinned[f"pools.{pool.name}.image"] = pool.spec.image
    for path, version in pinned.items():
        if version:
            runs = "the control plane runs" if eks.names_version else "a new cluster would get"
            sentence = f"{version} is for Kubernetes 1.{minor(version)}, and {runs} {eks.version}."
            yield path, sentence, minor(eks.version) - minor(version)


def _names_version(cluster: Cluster) -> bool:
    """Whether the file sets `eks.version`. If not, only a preview knows the version that the cluster runs."""
    return bool(cluster.spec.eks and cluster.spec.eks.names_version)


@cluster_rule("version-skew")
def skew_is_supported(cluster: Cluster) -> Problems:
    """AMIs and kube-proxy are never newer than the control plane, and at most three minor versions older."""
    for path, sentence, behind in _skews(cluster):
        if behind < 0:
            yield Problem(path, f"{sentence} Nothing may be newer than the control plane.", "Raise eks.version first.")
        elif behind > MOST_SKEW and _names_version(cluster):
            message = f"{sentence} Kubernetes supports {MOST_SKEW} minor versions between them."
            yield Problem(path, message, "Upgrade this before the control plane.")


@cluster_rule("unfinished-upgrade", "warning")
def upgrades_are_finished(cluster: Cluster) -> Problems:
    """No AMI or kube-proxy is held at an older minor version than the control plane's."""
    for path, sentence, behind in _skews(cluster):
        if behind > 0 and not _names_version(cluster):
            yield Problem(path, sentence, "Set eks.version to the version that the cluster runs, or is to start with.")
        elif 0 < behind <= MOST_SKEW:
            fix = "Move or remove this pin before you raise eks.version again, or add or replace a managed pool on it."
            yield Problem(path, sentence, fix)
