"""The `nnsweep` command. Its imports are lazy, so that `--help` is quick."""

import atexit
import gc
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
lazy import numpy as np
lazy from dask.system import CPU_COUNT

from nnsweep import __version__
from nnsweep.engine.cluster.forkserver import start_forkserver, stop_forkserver
from nnsweep.pipeline import DEFAULT_CONFIG, WORKFLOW_ROOT
lazy from nnsweep.boltzmann.classifier import BoltzmannClassifier
lazy from nnsweep.declarations import ExperimentError
lazy from nnsweep.engine.store.merging import Conflict
lazy from nnsweep.pipeline import housekeeping, listing
lazy from nnsweep.pipeline.analyse import analyse_partial
lazy from nnsweep.pipeline.config import Config, ConfigError, load_config
lazy from nnsweep.pipeline.housekeeping import old_generations
lazy from nnsweep.pipeline.launch import launch
lazy from nnsweep.pipeline.snakefile import lock_output
lazy from nnsweep.pipeline.status import status_lines
lazy from nnsweep.tables.folds import cross_validate, split
lazy from nnsweep.tables.reading import read_table

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
File = Annotated[Path, typer.Argument(metavar="[FILE]", help="The configuration.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"nnsweep {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Capacity curves and phase diagrams of neural networks."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # by default, searches for garbage take an eighth of the imports' time


@app.command()
def run(
    file: File = DEFAULT_CONFIG,
    cores: Annotated[str, typer.Option("--cores", "-c", help="A number, or all.")] = "all",
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only list the jobs.")] = False,
) -> None:
    """Run the sweeps, or what is left of them, through to the report."""
    if cores != "all" and not (cores.isdecimal() and int(cores) > 0):
        raise typer.BadParameter("give a number of at least 1, or all", param_hint="--cores")
    start_forkserver()  # it imports the workers' libraries while this process imports its own
    atexit.register(stop_forkserver)
    config = _load(file)

    # Unlike Snakemake's count, Dask's knows a container's quota.
    launch(file, config, CPU_COUNT if cores == "all" else int(cores), dry_run)


@app.command()
def init(file: File = DEFAULT_CONFIG) -> None:
    """Write the default configuration, to run or to edit."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as target:
            target.write((WORKFLOW_ROOT / DEFAULT_CONFIG).read_bytes())
    except FileExistsError as error:
        sys.exit(f"{error.filename} exists already, and is left as it is")
    except OSError as error:
        sys.exit(str(error))
    print(f"Wrote {file}. Next: nnsweep run{'' if file == DEFAULT_CONFIG else f' {file}'}")


@app.command(name="list")
def list_(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME | FILE]",
            help="An experiment or a part to show in full, or a configuration whose sweeps to add.",
        ),
    ] = None,
) -> None:
    """List the experiments and the parts of their models, or show one of them in full."""
    if name and name.isidentifier() and not Path(name).is_file():
        try:
            return print(listing.in_full(name))
        except LookupError as error:
            sys.exit(str(error))
    sweeps = _load(Path(name)).sweeps if name else {}
    print(*listing.overview(), sep="\n")
    if name:
        print(f"\nSweeps in {name}\n")
    for title, sweep in sweeps.items():
        axes = [f"{len(values)} {axis}" for axis, values in sweep.grid.axes.items()]
        shape = " × ".join([*axes, f"{'up to ' * bool(sweep.wanted)}{sweep.replicas:,} replicas"])
        print(f"  {title}: {sweep.experiment.name}, {shape}")


@app.command()
def status(file: File = DEFAULT_CONFIG) -> None:
    """Show what is done, and what the rest should take, without disturbing a run."""
    for line in status_lines(_load(file)):
        print(line, flush=True)


@app.command()
def plot(file: File = DEFAULT_CONFIG) -> None:
    """Draw the unfinished sweeps from what they have so far, without disturbing a run."""
    config = _load(file)
    for name, sweep in config.sweeps.items():
        print(f"{name}: {analyse_partial(sweep, config.output / name)}")


@app.command()
def merge(
    source: Annotated[Path, typer.Argument(help="Another output folder, or one sweep's folder.")],
    target: Annotated[Path, typer.Argument(help="Your own.")] = Path("results"),
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="OBSERVABLE", help="One that never repeats; may be given again."),
    ] = None,
) -> None:
    """Add the results of another store to your own, unless they conflict."""
    try:
        for line in housekeeping.merge(source, target, ignore or ()):
            print(line, flush=True)
    except Conflict as error:
        sys.exit(f"{error}.\nNothing was merged. If that observable never repeats, use --ignore.")
    except (OSError, ValueError) as error:
        sys.exit(str(error))


@app.command()
def clean(
    file: File = DEFAULT_CONFIG,
    delete: Annotated[
        list[str] | None,
        typer.Option(metavar="GENERATION", help="Delete it without asking; may be given again."),
    ] = None,
) -> None:
    """List the old generations with their sizes, and delete those that you name or confirm."""
    config = _load(file)
    old = list(old_generations(config))
    named = []
    for name in delete or ():
        found = [each for each in old if name in (each.name, each.generation.name)]
        if len(found) != 1:
            known = ", ".join(each.name for each in found or old) or "none"
            sys.exit(f"{name} is not one old generation; choose from: {known}")
        named += [each for each in found if each not in named]
    print("\n".join(map(str, named or old)) or "There are no old generations.")
    if not delete:
        with suppress(typer.Abort):  # nobody is there to answer
            named = [each for each in old if typer.confirm(f"Delete {each.name}?")]
    if named:
        lock_output(config.output)
    for each in named:
        each.delete()
        print(f"Deleted {each.name}.")


@app.command()
def adopt(
    file: File = DEFAULT_CONFIG,
    sweep: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    generation: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: the latest old one]")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if the check fails.")] = False,
) -> None:
    """Carry an earlier generation's results over, if a few of them are found to repeat."""
    config, refused = _load(file), False
    if sweep and sweep not in config.sweeps:
        sys.exit(f"{file} has no sweep {sweep}; it has {', '.join(config.sweeps)}")
    names = [sweep] if sweep else list(config.sweeps)
    holding = [
        n for n in names if generation and (config.output / n / "store" / generation).is_dir()
    ]
    for name in holding or names:
        try:
            print(f"{name}: {housekeeping.adopt(config, name, generation, force)}", flush=True)
        except (ExperimentError, OSError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            refused = True
    raise typer.Exit(refused)


@app.command()
def classify(
    table: Annotated[
        str, typer.Argument(help="A CSV, TSV, .data or ARFF file, or a table's name.")
    ],
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="A name, or a number from 1. [default: the last]"),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out; may be repeated.")
    ] = None,
    hidden: Annotated[int, typer.Option(min=0, max=1000, help="Hidden units.")] = 32,
    folds: Annotated[int, typer.Option(min=2, max=1000)] = 5,
    seed: Annotated[int, typer.Option(min=0)] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Cross-validate a Boltzmann machine on a table."""
    try:
        found, rng = read_table(table, label, ignore or ()), np.random.default_rng(seed)
        print(found.describe(), file=sys.stderr if as_json else sys.stdout, flush=True)
        errors = cross_validate(
            BoltzmannClassifier(hidden), split(found, folds, "one_hot", rng), rng
        )
    except ValueError as error:
        sys.exit(str(error))
    (rows, features), counts = found.features.shape, np.unique_counts(found.labels).counts
    errors["majority_error"] = float(1 - counts.max() / rows)
    if as_json:
        print(json.dumps({"rows": rows, "features": features, "classes": len(counts)} | errors))
    else:
        print(
            f"\nErrors with {hidden} hidden units, in {min(folds, rows)} folds:",
            "  {train_error:6.1%}  on the rows that it learned".format(**errors),
            "  {test_error:6.1%}  on rows that were held out".format(**errors),
            "  {majority_error:6.1%}  by always naming the largest class".format(**errors),
            sep="\n",
        )


def _load(file: Path) -> Config:
    try:
        return load_config(file)
    except ConfigError as error:
        sys.exit(str(error))
