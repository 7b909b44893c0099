"""The user's own code: its fingerprint, how it travels to the workers, and what it reads there."""
