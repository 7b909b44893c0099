# The store beside the output is never declared, so Snakemake cannot delete a finished replica.
rule simulate:
    input:
        SWEEP / "spec.json",
    output:
        directory(SWEEP / "replicas.zarr"),
    params:
        folder=sweep_folder,
    threads: workflow.cores
    priority: 1
    shell:
        "{STAGE} simulate {params.folder:q} {threads}"
