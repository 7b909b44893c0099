"""Figures: `kinds` says what can be drawn, and `draw` draws it. Nothing here knows the physics."""
