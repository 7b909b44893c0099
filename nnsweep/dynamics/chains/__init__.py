"""The Monte Carlo sweeps that annealing and tempering share.

A chain is one copy of the spins. Many chains are swept together, each at its own temperature. Each
way to store the couplings has a file here, with a subclass of `Couplings` and a kernel.
"""
