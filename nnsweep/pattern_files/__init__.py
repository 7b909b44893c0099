"""A user's own patterns, from text, arrays or images.

Each format gives a `Source`: its values as they stand in the file. `arranging` cuts a source into
patterns, `checks` refuses what does not belong to them, and `reading` turns the values into spins.
"""
