from .cloud import CloudService
from .service import Platform, Service

__all__ = ["CloudService", "Platform", "Service"]
