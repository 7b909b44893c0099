"""Learning rules, each in a file or a folder of its own. `table` lists them."""
