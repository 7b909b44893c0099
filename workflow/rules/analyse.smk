rule summarize:
    input:
        SWEEP / "replicas.zarr",
        SPECS / "summary.json",
    output:
        directory(SWEEP / "summary.zarr"),
        SWEEP / "summary.csv",
    params:
        folder=sweep_folder,
    shell:
        "{STAGE} summarize {params.folder:q}"


use rule summarize as summarize_with_capacity with:
    output:
        directory(SWEEP / "summary.zarr"),
        SWEEP / "summary.csv",
        report(SWEEP / "capacity.csv", caption="../report/capacity.rst", category="{sweep}"),
    wildcard_constraints:
        sweep=any_of(with_capacity(RUN)),


ruleorder: summarize_with_capacity > summarize


rule draw:
    input:
        SWEEP / "replicas.zarr",
        SWEEP / "summary.zarr",
        SPECS / "figures.json",
    output:
        report(
            directory(SWEEP / "figures"),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="{sweep}",
        ),
    params:
        folder=sweep_folder,
    shell:
        "{STAGE} draw {params.folder:q}"
