"""The engine runs sweeps and keeps their results. It knows no physics."""
