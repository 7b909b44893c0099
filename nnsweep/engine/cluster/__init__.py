"""Where the workers run, and how they are started."""
