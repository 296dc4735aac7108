"""The hardware catalog: every vendor's GPU models, and EC2 instance types with their prices."""

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.products import gpu_named
from gpuyard.spec.accelerators.registry import GPUS
from gpuyard.spec.catalog.instances import PRICES_DATE, PRICES_REGION, InstanceType, instance_type, instance_type_names

__all__ = [
    "GPUS",
    "PRICES_DATE",
    "PRICES_REGION",
    "GpuModel",
    "InstanceType",
    "gpu_named",
    "instance_type",
    "instance_type_names",
]
