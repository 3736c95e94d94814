rule report:
    """Judge the runs, and write the report and the tables."""
    input:
        study.input("report"),
    output:
        report(f"{study.folder}/report.html", category="Report"),
        report(f"{study.folder}/summary.md", category="Report"),
        [
            report(f"{study.folder}/{table}.csv", category="Tables")
            for table in ("summary", "runs", "builds", "hotspots", "counters", "series")
        ],
        f"{study.folder}/points.csv",
        f"{study.folder}/junit.xml",
        f"{study.folder}/context.json",
    log:
        study.path("report.log"),
    localrule: True
    run:
        study.report(log[0])
