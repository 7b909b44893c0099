FIGURES = report(
    directory(SWEEP / "figures"),
    patterns=["{name}.png"],
    caption="../report/figure.rst",
    category="{sweep}",
)
FINDINGS = [directory(SWEEP / "summary.zarr"), SWEEP / "summary.csv", FIGURES]


rule analyse:
    input:
        SWEEP / "replicas.zarr",
        SPECS / "analyse.json",
        SPECS / "sweeps" / "{sweep}.json",
    output:
        FINDINGS,
    # The rule claims no core, so that it can draw while the next sweep computes. With only one
    # core, it takes its turn.
    threads: int(CORES == 1)
    priority: len(SWEEPS) + 1
    run:
        STAGES.analyse(wildcards.sweep)


use rule analyse as analyse_with_capacity with:
    output:
        FINDINGS,
        report(SWEEP / "capacity.csv", caption="../report/capacity.rst", category="{sweep}"),
    wildcard_constraints:
        sweep=any_of(with_capacity(RUN)),


ruleorder: analyse_with_capacity > analyse


# The folder is not declared as output, since Snakemake would delete whatever else a user keeps
# there.
rule overlay:
    input:
        [OUTPUT / name / "replicas.zarr" for plot in RUN.figures.values() for name in plot.sweeps],
        SPECS / "analyse.json",
        SPECS / "figures.json",
    output:
        OUTPUT / "figures" / "figures.json",
    localrule: True
    run:
        STAGES.overlay()
