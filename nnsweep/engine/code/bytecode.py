"""What a piece of code does, without its comments, docstrings, line numbers and private names."""

import dis
import inspect
import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from types import CodeType
from typing import Any

LAYOUT_ONLY = ("NOP", "EXTENDED_ARG", "NOT_TAKEN", "PUSH_NULL")
SIGNATURE_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
GLOBAL_OPCODES = ("LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL")


class Listing:
    """A normalised listing of bytecode. Variables are numbered, so a new name changes nothing."""

    def __init__(self, code: CodeType, defined: Container[str] = ()) -> None:
        self._defined = defined
        self.globals: dict[str, int] = {}
        """The `defined` names that the code uses, numbered in the order of their first use."""
        self.names: set[str] = set()
        """Every name by which the code might look something up: attributes, globals and strings."""
        self.imports: list[tuple[str, Any, int]] = []
        """The arguments of each import: the module, the names taken from it, and the level."""
        self.text = "\n".join(self._lines(code))

    def _lines(self, code: CodeType) -> Iterator[str]:
        count = code.co_argcount + code.co_kwonlyargcount
        count += (code.co_flags & SIGNATURE_FLAGS).bit_count()
        arguments = code.co_varnames[:count]
        yield repr((arguments, code.co_argcount, code.co_flags & SIGNATURE_FLAGS))

        listing: Any = dis.Bytecode(code)
        steps = [each for each in listing if each.opname not in LAYOUT_ONLY]
        offsets = [each.offset for each in steps]
        numbers = {name: k for k, name in enumerate((*arguments, *code.co_freevars))}
        self.names.update(code.co_names)
        for k, step in enumerate(steps):
            name, value = step.opname.replace("_BORROW", ""), step.argval
            if step.opcode in dis.hasconst:
                yield f"{name} {self._constant(code.co_consts[step.arg])}"
            elif step.opcode in dis.hasjump:
                yield f"{name} {bisect_left(offsets, value)}"
            elif step.opcode in (*dis.haslocal, *dis.hasfree):
                # Python fuses two such instructions that stand on one line, so we split them.
                fused = isinstance(value, tuple)
                pairs = zip(re.findall("(?:LOAD|STORE)_FAST", name), value, strict=False)
                for each, variable in pairs if fused else [(name, value)]:
                    yield f"{each} {numbers.setdefault(variable, len(numbers))}"
            elif name in (*GLOBAL_OPCODES, "LOAD_NAME") and value in self._defined:
                number = self.globals.setdefault(value, len(self.globals))
                yield f"{name} {number if name in GLOBAL_OPCODES else value}"
            else:
                yield f"{name} {value!r}"
            if name == "IMPORT_NAME":
                self.imports.append((value, steps[k - 1].argval, steps[k - 2].argval))
        for each in listing.exception_entries:
            yield repr([bisect_left(offsets, at) for at in (each.start, each.end, each.target)])

    def _constant(self, value: Any) -> str:
        if isinstance(value, CodeType):
            return "\n".join(["(", *self._lines(value), ")"])
        if isinstance(value, tuple | frozenset):
            items = [self._constant(each) for each in value]
            return repr(items if isinstance(value, tuple) else {"set": sorted(items)})
        if isinstance(value, str):
            self.names.add(value)
        return repr(value)
