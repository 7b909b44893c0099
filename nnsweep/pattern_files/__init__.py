"""Read a user's own patterns from text, arrays or images.

The reader for each format returns a `Source`, which holds the values as they stand in the file.
`checks` refuses rows and columns that do not belong to the patterns, `arranging` cuts the rest into
patterns, and `reading` turns their values into spins.
"""
