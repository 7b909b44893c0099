"""Couplings J = ±1: the exact search, belief propagation, and counting."""
