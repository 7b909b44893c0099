"""The built-in experiments and parts, described from their signatures and docstrings.

`nnsweep list` prints these descriptions, and the manual's tables of parameters are made from them.
"""

import ast
import inspect
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from nnsweep.declarations import Experiment
from nnsweep.declarations.parts import Model, Part, Slot
from nnsweep.experiments import BUILT_IN
from nnsweep.models.model import NeuronModel
from nnsweep.models.rules.rule import Rule
from nnsweep.studies import BUILT_IN_STUDIES

FILE = "FILE"  # stands for the name of a part that is chosen by the path of its file
# An experiment's docstring lists names and their meanings in two columns.
ROW = re.compile(r"^(\w+) {2,}(.*(?:\n +.*)*)\n?", re.MULTILINE)
HEADING = re.compile(r"^(Parameters|Observables):\n", re.MULTILINE)
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
TYPES = {"integer": "integer", "number": "number", "string": "text", "boolean": "true, false"}


class Option(NamedTuple):
    name: str
    default: str
    values: str
    meaning: str


@dataclass(frozen=True)
class Entry:
    """An experiment or a part."""

    key: str
    """The key that chooses it in a configuration, such as `experiment` or `rule`."""
    name: str
    text: str
    options: Sequence[Option]
    papers: Sequence[str]
    experiments: list[str] = field(default_factory=list)
    """Those in which a part can be chosen."""
    observables: Mapping[str, str] = field(default_factory=dict)
    studies: Mapping[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return self.text.splitlines()[0]


def catalogue() -> list[Entry]:
    """The experiments, and then the parts that a grid can choose, grouped by their key."""
    parts: dict[str, dict[type, Entry]] = {}
    for experiment in BUILT_IN.values():
        for key, name, part in _choosable(experiment):
            group = parts.setdefault(key, {})
            group.setdefault(type(part), _part(key, name, part)).experiments.append(experiment.name)
    in_order = (sorted(group.values(), key=lambda e: e.name == FILE) for group in parts.values())
    return [*map(_experiment, BUILT_IN.values()), *chain.from_iterable(in_order)]


def _choosable(experiment: Experiment) -> Iterator[tuple[str, str, Part]]:
    """The key, the name and the part, for every choice that the experiment's grid has."""
    model = experiment.model or Model
    for key, slot in model.slots.items():
        for name, part in slot.built_in.items():
            needs_network = isinstance(part, Rule) and not part.trains_neurons
            if not (needs_network and issubclass(model, NeuronModel)):
                yield key, name, part
        if slot.from_file:
            yield key, FILE, slot.from_file(source=Path())


def _part(key: str, name: str, part: Part) -> Entry:
    options = list(_options(part.parameters, _field_docs(type(part))))
    return Entry(key, name, inspect.getdoc(type(part)) or "", options, part.papers)


def _experiment(experiment: Experiment) -> Entry:
    docstring = inspect.getdoc(experiment.measure) or ""
    rows = {name: " ".join(meaning.split()) for name, meaning in ROW.findall(docstring)}
    meanings = _field_docs(experiment.model) if experiment.model else rows
    options = list(_options(experiment.parameters, meanings))
    papers = list(experiment.papers)
    for key, slot in experiment.model.slots.items() if experiment.model else ():
        if slot.is_choice:
            options.append(Option(key, slot.default or "unset", _choices(slot), meanings[key]))
        part = slot.without_code(slot.default, own=False)
        options += _options(part.parameters, _field_docs(type(part)))
        papers += [] if slot.is_choice else part.papers
    studies = BUILT_IN_STUDIES[experiment.name].by_name
    return Entry(
        "experiment",
        experiment.name,
        re.sub(r"\n{3,}", "\n\n", HEADING.sub("", ROW.sub("", docstring))).strip(),
        options,
        papers,
        observables={name: rows[name] for name in rows if name not in experiment.parameters},
        studies={name: (study.__doc__ or "").partition("\n")[0] for name, study in studies.items()},
    )


def _options(
    parameters: Mapping[str, inspect.Parameter], meanings: Mapping[str, str]
) -> Iterator[Option]:
    for name, parameter in parameters.items():
        default = (
            "required" if parameter.default is parameter.empty else _written(parameter.default)
        )
        values = _values(TypeAdapter(parameter.annotation).json_schema())
        yield Option(name, default, values, meanings.get(name, ""))


def _choices(slot: Slot) -> str:
    names = list(slot.built_in) if len(slot.built_in) < 6 else ["a built-in name"]
    return ", ".join(
        names + ["a function"] * bool(slot.from_function) + ["a file"] * bool(slot.from_file)
    )


def _values(schema: Mapping[str, Any]) -> str:
    """What a JSON Schema allows, in words."""
    if "anyOf" in schema:
        return ", ".join(_values(each) for each in schema["anyOf"] if each["type"] != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(map(_written, schema.get("enum") or [schema["const"]]))
    bounds = [f"{sign} {_written(schema[key])}" for key, sign in BOUNDS.items() if key in schema]
    return f"{TYPES[schema['type']]} {' and '.join(bounds)}".strip()


def _written(value: object) -> str:
    """A value as a configuration would give it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:g}")
    return str(value or "unset")


def _field_docs(cls: type) -> Mapping[str, str]:
    """The docstring below each field, whether it is the class's own or inherited."""
    return ChainMap(*map(_own_field_docs, cls.__mro__[:-1]))


@cache
def _own_field_docs(cls: type) -> dict[str, str]:
    """Python discards these docstrings, so they are read from the source."""
    found, definition = {}, ast.parse(dedent(inspect.getsource(cls))).body[0]
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found
