"""Networks of ±1 neurons, and how their states evolve."""
