from .cloud import CloudService as CloudService
from .service import Platform as Platform
from .service import Service as Service
