from .kueue import Kueue
from .monitoring import Monitoring
from .nodes import ExistingNodes
from .nvidia import DraDriver, GpuOperator, NetworkOperator
from .queues import PoolQueue
from .tenancy import Kinds, Opening, Tenancy, Tenant
from .validation import Validation
from .volumes import NfsStore

__all__ = [
    "DraDriver",
    "ExistingNodes",
    "GpuOperator",
    "Kinds",
    "Kueue",
    "Monitoring",
    "NetworkOperator",
    "NfsStore",
    "Opening",
    "PoolQueue",
    "Tenancy",
    "Tenant",
    "Validation",
]
