from .operator import Operator
from .platform import Installed, Platform

__all__ = ["Installed", "Operator", "Platform"]
