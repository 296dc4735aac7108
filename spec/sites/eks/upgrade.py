"""Which Kubernetes versions two stack files stand for, when one is deployed over the other."""

from dataclasses import replace
from typing import NamedTuple

from gpuyard.spec.resolved.cluster import Cluster
from gpuyard.spec.sites.eks.version_skew import minor
from gpuyard.spec.sites.eks.versions import DEFAULT_VERSIONS


class Update(NamedTuple):
    base: Cluster
    cluster: Cluster
    assumption: str | None = None
    """What had to be assumed about the running cluster, as a sentence."""


def as_deployed(base: Cluster, cluster: Cluster) -> Update:
    """The two with the versions that the cluster has before and after. A file that names none moves nothing."""
    old, new = base.spec.eks, cluster.spec.eks
    if not old or not new or old.names_version == new.names_version:
        return Update(base, cluster)
    if old.names_version:
        return Update(base, _at(cluster, old.version))
    reachable = [each for each in DEFAULT_VERSIONS if minor(each) <= minor(new.version)]
    running = reachable[-1] if reachable else DEFAULT_VERSIONS[0]
    assumption = (
        f"The base names no eks.version, so the cluster is taken to run {running}. If it runs an older version than "
        f"{new.version}, every managed node is replaced. `pulumi preview` asks EKS."
    )
    return Update(_at(base, running), cluster, assumption)


def _at(cluster: Cluster, version: str) -> Cluster:
    assert cluster.spec.eks
    eks = cluster.spec.eks.model_copy(update={"version": version})
    return replace(cluster, spec=cluster.spec.model_copy(update={"eks": eks}))
