"""Logistic regression, and the solver that finds its couplings."""
