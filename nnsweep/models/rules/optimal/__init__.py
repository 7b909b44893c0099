"""The couplings of greatest stability, and the solver that finds them."""
