"""The description of a cluster: the stack file's models, the hardware catalog, and what is worked out from both."""

import lazy_loader

# The public names are those that __init__.pyi lists. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
