"""What theory predicts. Every function takes numbers or arrays, which broadcast."""

from nnsweep.theory.spherical import cover, gardner_capacity, gardner_stability

__all__ = ["cover", "gardner_capacity", "gardner_stability"]
