"""Works out which Kubernetes versions an EKS cluster runs before and after one stack file replaces another."""

from dataclasses import replace

from gpuyard.spec.resolved.cluster import Cluster
from gpuyard.spec.sites.eks.settings import EksSpec
from gpuyard.spec.sites.eks.version_skew import minor, step_problem
from gpuyard.spec.sites.eks.versions import DEFAULT_VERSIONS
from gpuyard.spec.sites.profile import Update


def as_deployed(base: Cluster, cluster: Cluster) -> Update:
    """The update from `base` to `cluster`. A file without `eks.version` leaves a running cluster at its version."""
    old, new = base.spec.eks, cluster.spec.eks
    if not old or not new:
        return Update(base, cluster)
    if old.names_version == new.names_version:
        return Update(base, cluster, impossible=step_problem(old.version, new.version))
    if old.names_version:
        return Update(base, _at_version(cluster, new, old.version))
    reachable = [each for each in DEFAULT_VERSIONS if minor(each) <= minor(new.version)]
    running = reachable[-1] if reachable else DEFAULT_VERSIONS[0]
    assumption = (
        f"The base names no eks.version, so the cluster is taken to run {running}. If it runs an older version than "
        f"{new.version}, every managed node is replaced. `pulumi preview` asks EKS."
    )
    return Update(_at_version(base, old, running), cluster, assumption, step_problem(running, new.version))


def _at_version(cluster: Cluster, eks: EksSpec, version: str) -> Cluster:
    return replace(cluster, spec=cluster.spec.model_copy(update={"eks": eks.model_copy(update={"version": version})}))
