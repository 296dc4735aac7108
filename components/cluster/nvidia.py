"""The components of `gpuyard.components.nvidia` that this package offers to users' programs."""

from gpuyard.components.nvidia.dra import DraDriver
from gpuyard.components.nvidia.gpu_operator import GpuOperator
from gpuyard.components.nvidia.network_operator import NetworkOperator

__all__ = ["DraDriver", "GpuOperator", "NetworkOperator"]
