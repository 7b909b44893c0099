rule report:
    input:
        expand(SWEEP / "{part}", sweep=SWEEPS, part=["summary.zarr", "summary.csv", "figures"]),
        expand(SWEEP / "capacity.csv", sweep=with_capacity(RUN)),
        SPECS / "report.json",
    output:
        REPORT,
        OUTPUT / "capacities.txt",
    run:
        stages.report(RUN)
