"""python -m benchmarks [NAME ...]: print one table of ours beside the peers."""

import os
import sys
from importlib import import_module

from tabulate import tabulate

KERNELS = (
    *("optimal", "max_norm", "positive", "logistic", "networks", "recall", "diluted"),
    *("unlearning", "verdicts", "plain", "binary", "annealing", "boltzmann"),
)
GROUPS = (*KERNELS, "analysis", "waits", "commands", "sweeps", "scale", "store", "precision")
HEADINGS = ("work", "nnsweep", "fastest peer", "ratio", "also")


def main(names: list[str]) -> None:
    if unknown := set(names) - set(GROUPS):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(GROUPS)}")
    # Every solver gets one thread and the best BLAS kernels. NumPy reads this when it is imported.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    rows = []
    for name in names or GROUPS:
        for row in import_module(f"benchmarks.{name}").rows():
            print(*row, sep=" | ", file=sys.stderr)
            rows.append(row)
    print(tabulate(rows, HEADINGS, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main(sys.argv[1:])
