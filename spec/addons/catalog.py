"""Every add-on."""

from gpuyard.spec.versions import CHARTS

__all__ = ["CHARTS"]
