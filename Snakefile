# config → simulate → analyse → report. See docs/architecture.md.


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/report.smk"


report: "workflow/report/workflow.rst"


rule all:
    input:
        REPORT,
    default_target: True


onstart:
    STAGES.begin(jobs_to_run(workflow))


onsuccess:
    STAGES.close()
    print_results(OUTPUT)


onerror:
    STAGES.close()
