"""Imported last by the fork server: the set-up that each of its children would repeat."""

import gc

from numba.core.registry import cpu_target

cpu_target.target_context.refresh()
gc.freeze()  # searching the libraries' objects for garbage would copy their pages
