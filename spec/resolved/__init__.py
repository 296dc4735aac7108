"""The resolved spec: all that follows from a stack file and the catalog, computed once so that no two readers disagree.

Resolution accepts whatever the models accept. The preflight rules then check the result.
"""

from gpuyard.spec.resolved.cluster import Cluster, resolve
from gpuyard.spec.resolved.pool import Pool, resolve_pool
from gpuyard.spec.resolved.team import Team, resolve_team

__all__ = ["Cluster", "Pool", "Team", "resolve", "resolve_pool", "resolve_team"]
