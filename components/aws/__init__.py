"""The components of a cluster on EKS, and of everything else that gpuyard makes in an AWS account."""

import lazy_loader

# What __init__.pyi lists is public. Each name is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
