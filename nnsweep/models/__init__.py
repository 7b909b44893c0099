"""A model is made of five parts: patterns, links, a rule, dynamics and observables."""
