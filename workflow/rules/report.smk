rule report:
    input:
        expand(SWEEP / "{part}", sweep=SWEEPS, part=["summary.zarr", "summary.csv", "figures"]),
        expand(SWEEP / "capacity.csv", sweep=with_capacity(RUN)),
        rules.overlay.output if RUN.figures else [],
        SPECS / "report.json",
    output:
        REPORT,
        OUTPUT / "capacities.txt",
        OUTPUT / "capacities.tex",
    run:
        STAGES.report()
