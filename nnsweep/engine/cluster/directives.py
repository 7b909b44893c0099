"""Read what the options of a batch job ask for, so that a site's directive can replace ours."""

import re
import shlex
from collections.abc import Iterable, Iterator

PREFIXES = {"slurm": "#SBATCH", "pbs": "#PBS", "sge": "#$", "lsf": "#BSUB"}

# Each setting lists the options and resources that are synonyms for it, or that exclude each other.
SETTINGS = {
    "slurm": {
        "name": ("-J", "--job-name"),
        "queue": ("-p", "--partition"),
        "account": ("-A", "--account"),
        "tasks": ("-n", "--ntasks", "--ntasks-per-node"),
        "cores": ("-c", "--cpus-per-task", "--cpus-per-gpu"),
        "memory": ("--mem", "--mem-per-cpu", "--mem-per-gpu"),
        "walltime": ("-t", "--time"),
        "output": ("-o", "--output"),
        "errors": ("-e", "--error"),
        "clusters": ("-M", "--clusters", "--cluster"),
    },
    "pbs": {
        "name": ("-N",),
        "queue": ("-q",),
        "cores": ("select", "nodes", "ncpus", "procs"),
        "memory": ("select", "mem", "pmem"),
        "walltime": ("walltime",),
    },
    "sge": {
        "name": ("-N",),
        "memory": ("h_vmem", "mem", "mem_free", "m_mem_free"),
        "walltime": ("h_rt",),
        "folder": ("-cwd", "-wd"),
    },
    "lsf": {
        "name": ("-J",),
        "cores": ("-n", "-nnodes"),
        "memory": ("-M",),
        "walltime": ("-W",),
        "output": ("-o", "-oo"),
        "errors": ("-e", "-eo"),
    },
}


def read_directives(kind: str, lines: Iterable[str]) -> dict[str, str]:
    """Return the settings that these directives make, each with its value.

    An option that SETTINGS does not list is a setting of its own.

    Examples
    --------
    >>> read_directives("slurm", ["--mem-per-cpu=1G -p long", "--qos high"])
    {'memory': '1G', 'queue': 'long', '--qos': 'high'}
    """
    found: dict[str, str] = {}
    for line in lines:
        for option, value in _options(kind, line):
            names = [name for name, options in SETTINGS[kind].items() if option in options]
            found |= dict.fromkeys(names or [option], value)
    return found


def without_prefix(kind: str, line: str) -> str:
    """Strip #SBATCH or the like, which a line copied from a site's manual may still have."""
    return line.strip().removeprefix(PREFIXES[kind]).strip()


def _options(kind: str, line: str) -> Iterator[tuple[str, str]]:
    """Yield each option with its value. Each resource in a list counts as an option of its own."""
    try:
        words = shlex.split(without_prefix(kind, line), comments=True)
    except ValueError as error:
        raise ValueError(f"the directive {line} cannot be read: {error}") from None
    attached = r"(--[\w-]+|-\w)=?(.*)" if kind in ("slurm", "pbs") else r"(-\w+)()"
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if not (match := re.fullmatch(attached, word)):
            continue
        option, value = match[1], match[2] or following
        if option == "-l" and kind in ("pbs", "sge"):
            yield from re.findall(r"(\w+)=([^,]*)", re.sub(r":[A-Za-z][^,]*", "", value))
        elif option == "-R" and kind == "lsf":
            yield from re.findall(r"(\w+)\[(.*?)\]", value)
        else:
            yield option, value
