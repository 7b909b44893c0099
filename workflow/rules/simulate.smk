# Snakemake deletes a job's outputs. The store is never declared as one, so no finished replica can
# be lost.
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
