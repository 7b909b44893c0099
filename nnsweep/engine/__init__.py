"""Runs sweeps and keeps their results. It knows no physics."""
