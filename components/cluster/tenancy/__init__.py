"""What keeps teams apart: RBAC roles, admission policies, network policies and each team's namespace."""

from gpuyard.components.cluster.tenancy.shared import Tenancy
from gpuyard.components.cluster.tenancy.tenant import Tenant
from gpuyard.spec.addons.opening import Kinds, Opening

__all__ = ["Kinds", "Opening", "Tenancy", "Tenant"]
