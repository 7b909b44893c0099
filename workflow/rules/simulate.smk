# The store beside the output is never declared, so Snakemake cannot delete a finished replica.
rule simulate:
    input:
        SWEEP / "spec.json",
    output:
        directory(SWEEP / "replicas.zarr"),
    threads: RUN.cluster.cores if RUN.cluster.kind == "snakemake" else workflow.cores
    resources:
        **job_resources(RUN.cluster),
    priority: lambda wildcards: len(SWEEPS) - SWEEPS.index(wildcards.sweep)
    run:
        STAGES.simulate(wildcards.sweep, threads)
