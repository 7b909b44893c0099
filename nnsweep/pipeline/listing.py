"""What `nnsweep list` prints."""

import inspect
from collections.abc import Iterable, Iterator
from textwrap import fill, indent

from nnsweep.declarations import Experiment
from nnsweep.experiments import BUILT_IN
from nnsweep.models.model import NetworkModel
from nnsweep.models.rules.table import RULES
from nnsweep.studies import BUILT_IN_STUDIES


def catalogue() -> Iterator[str]:
    yield "Experiments"
    for name, experiment in BUILT_IN.items():
        heading = f"{name}({', '.join(_parameters(experiment))})"
        yield "\n" + fill(heading, 100, initial_indent="  ", subsequent_indent=" " * 6)
        yield indent(inspect.getdoc(experiment.measure) or "", "    ")
        yield f"\n    Studies: {', '.join(BUILT_IN_STUDIES[name].by_name)}"
    yield "\nRules\n"
    for name, rule in RULES.items():
        yield f"  {name}: {rule.description}{'' if rule.trains_neurons else ' (Networks only.)'}"
        if rule.parameters:
            yield f"    Options: {', '.join(_written(rule.parameters.values()))}"
    for heading, slot in {"Patterns": "patterns", "Links": "links", "Updates": "update"}.items():
        yield f"\n{heading}\n"
        for name, part in NetworkModel.slots[slot].built_in.items():
            yield f"  {name}: {part.description}"
            if slot != "update":
                yield f"    Options: {', '.join(_written(part.parameters.values()))}"


def _parameters(experiment: Experiment) -> Iterator[str]:
    """With those of the parts that it has by default."""
    yield from _written(experiment.parameters.values())
    for name, slot in experiment.model.slots.items() if experiment.model else ():
        if slot.is_choice:
            yield f"{name}={slot.default!r}"
        yield from _written(slot.without_code(slot.default, own=False).parameters.values())


def _written(parameters: Iterable[inspect.Parameter]) -> list[str]:
    return [str(each.replace(annotation=each.empty)) for each in parameters]
