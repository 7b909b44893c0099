"""Boltzmann machines (Ackley, Hinton and Sejnowski 1985), whose units are 0 or 1."""
