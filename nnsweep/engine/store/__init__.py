"""Where finished work is kept, and how it becomes a dataset. See docs/store.md."""
