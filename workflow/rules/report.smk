rule report:
    """Judge the runs, and write the report and the tables."""
    input:
        markers_of("run", "profile"),
        plan_if_due("report"),
    output:
        report(f"{FOLDER}/report.html", category="Report"),
        report(f"{FOLDER}/summary.md", category="Report"),
        [
            report(f"{FOLDER}/{table}.csv", category="Tables")
            for table in ("summary", "runs", "builds", "hotspots", "counters", "series")
        ],
        f"{FOLDER}/points.csv",
        f"{FOLDER}/junit.xml",
        f"{FOLDER}/context.json",
        f"{FOLDER}/findings.json",
    log:
        f"{FOLDER}/steps/report.log",
    localrule: True
    run:
        study.report(log[0])
