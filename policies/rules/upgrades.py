"""Skew between the control plane and what must follow it."""

from collections.abc import Iterator

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.version_skew import MOST_SKEW, minor


def _skews(cluster: Cluster) -> Iterator[tuple[str, str, int]]:
    """Each version that the file pins: its path, a sentence on it, and how far it is behind the control plane."""
    if not (eks := cluster.spec.eks):
        return
    pinned = {"eks.image": eks.image, "eks.addons.kube-proxy": eks.addons.get("kube-proxy")}
    for pool in cluster.pools.values():
        # Karpenter takes only the date from a release, and finds that day's image for the cluster's version.
        if not eks_nodes.own_ami(pool) and not pool.karpenter:
            pinned[f"pools.{pool.name}.image"] = pool.spec.image
    for path, version in pinned.items():
        if version:
            runs = "the control plane runs" if eks.names_version else "a new cluster would get"
            sentence = f"{version} is for Kubernetes 1.{minor(version)}, and {runs} {eks.version}."
            yield path, sentence, minor(eks.version) - minor(version)


def _names_version(cluster: Cluster) -> bool:
    """If not, a running cluster may be older than a new one, and only a preview can judge how far a pin is behind."""
    return bool(cluster.spec.eks and cluster.spec.eks.names_version)


@cluster_rule("version-skew")
def skew_is_supported(cluster: Cluster) -> Problems:
    """Node images and kube-proxy are never newer than the control plane, and at most three minor versions older."""
    for path, sentence, behind in _skews(cluster):
        if behind < 0:
            yield Problem(path, f"{sentence} Nothing may be newer than it.", "Raise eks.version first.")
        elif behind > MOST_SKEW and _names_version(cluster):
            message = f"{sentence} Kubernetes supports {MOST_SKEW} minor versions between them."
            yield Problem(path, message, "Upgrade this before the control plane.")


@cluster_rule("unfinished-upgrade", "warning")
def upgrades_are_finished(cluster: Cluster) -> Problems:
    """A node image or kube-proxy that is held at an older minor version is pointed out."""
    for path, sentence, behind in _skews(cluster):
        if behind > 0 and not _names_version(cluster):
            yield Problem(path, sentence, "Set eks.version to the version that the cluster runs, or is to start with.")
        elif 0 < behind <= MOST_SKEW:
            fix = "Move or remove this pin before you raise eks.version again, or add or replace a managed pool on it."
            yield Problem(path, sentence, fix)
