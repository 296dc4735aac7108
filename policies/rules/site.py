"""The rule that a stack file names one site."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster


@cluster_rule("site")
def one_site(cluster: Cluster) -> Problems:
    """A stack has exactly one of `eks` and `existing`."""
    first, *others = (site.key for site in cluster.sites)
    for key in others:
        yield Problem(key, f"The stack has both `{first}` and `{key}`.", "Keep one: a stack is one cluster.")
    if not first:
        fix = "Add `eks: {zones: [...]}` to create one, or `existing: {context, distribution}` to use one."
        yield Problem("eks", "The stack has neither `eks` nor `existing`, so it has no cluster.", fix)
