# The store beside the output is never declared, so Snakemake cannot delete a finished replica.
rule simulate:
    input:
        SWEEP / "spec.json",
    output:
        directory(SWEEP / "replicas.zarr"),
    threads: workflow.cores
    priority: 1
    run:
        stages.simulate(OUTPUT / wildcards.sweep, threads)
