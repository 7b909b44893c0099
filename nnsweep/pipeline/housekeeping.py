"""What `nnsweep merge`, `clean` and `adopt` do."""

import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from dask.utils import format_bytes

from nnsweep.engine import adoption
from nnsweep.engine.run import Runner
from nnsweep.engine.store import reuse
from nnsweep.engine.store.generation import Generation, generations
from nnsweep.engine.store.merging import plan_merges
from nnsweep.pipeline.config import Config


def merge(source: Path, target: Path, ignored: Collection[str]) -> Iterator[str]:
    """Merge one sweep's folder, or a whole output folder, into another, and yield what was done.

    Everything is checked before anything is copied.
    """
    if source.resolve() == target.resolve():
        raise ValueError(f"{source} cannot be merged with itself")
    if generations(source) and _sweeps_in(target):
        pairs = [(source, target / source.resolve().name)]
    elif generations(source):
        pairs = [(source, target)]
    elif generations(target):
        raise ValueError(f"{target} holds one sweep, so give the folder of one as the source too")
    else:
        pairs = [(each, target / each.name) for each in _sweeps_in(source)]
    if not pairs:
        raise ValueError(f"{source} holds no results; give a folder such as results/gardner")
    planned = [(ours, plan_merges(theirs, ours, ignored)) for theirs, ours in pairs]
    for folder, merges in planned:
        had_any = bool(generations(folder))
        for each in merges:
            apart = had_any and not each.target.folder.exists()
            why = ", which is kept apart for its other seed, code or data" if apart else ""
            count = each.execute()
            yield f"{folder}: {count:,} new results in generation {each.target.name}{why}"


@dataclass(frozen=True)
class OldGeneration:
    """A generation that `nnsweep clean` may delete, with the reason why it is not needed."""

    generation: Generation
    why: str

    @property
    def name(self) -> str:
        return f"{self.generation.folder.parents[1].name}/{self.generation.name}"

    def __str__(self) -> str:
        day, size = self.generation.description()["last_run"][:10], self.generation.size()
        return f"{self.name}  {format_bytes(size):>10}  last run {day}; {self.why}"

    def delete(self) -> None:
        """Delete the generation. It is renamed first, so an interruption leaves no half of it."""
        folder = self.generation.folder
        shutil.rmtree(folder.rename(folder.parents[1] / f".{uuid4().hex}.draft"))


def old_generations(config: Config) -> Iterator[OldGeneration]:
    """Yield the output folder's generations, except those that the next run would use."""
    for folder in _sweeps_in(config.output):
        if not (sweep := config.sweeps.get(folder.name)):
            why = "this configuration has no such sweep"
            yield from (OldGeneration(each, why) for each in generations(folder))
            continue
        current = reuse.current(sweep, folder)
        done = current.done(sweep)
        needed = [
            g for g, stale in reuse.related(sweep, folder) if (g.done(sweep, stale) & ~done).any()
        ]
        for each in generations(folder):
            if each not in (current, *needed):
                reasons = reuse.changes(each, sweep).values()
                yield OldGeneration(each, next(iter(reasons), "a later one has taken its place"))


def adopt(config: Config, name: str, generation: str | None, force: bool) -> str:
    """Adopt an earlier generation of the sweep called `name`; see `engine.adoption.adopt`."""
    # The spot check needs only a few results, and no Snakemake job.
    cluster = None if config.cluster.kind == "snakemake" else config.cluster
    with Runner(config.output / name, name, where=cluster) as runner:
        return adoption.adopt(config.sweeps[name], runner, generation, force)


def _sweeps_in(output: Path) -> list[Path]:
    return sorted({path.parents[2] for path in output.glob("*/store/*/sweep.json")})
