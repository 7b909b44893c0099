"""Capacity curves and phase diagrams of neural networks, from sweeps over random replicas."""

import lazy_loader

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each is imported on first use, as its libraries are heavy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
