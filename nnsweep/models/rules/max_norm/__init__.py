"""The couplings of greatest stability in a box, and the solver that finds them."""
