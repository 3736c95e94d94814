"""How near the roofs a program is, or why that cannot be said."""

from collections.abc import Iterator

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.roofline import AMOUNTS, WHOLE_RUN
from perfstudy.grouping import grouped


def find(analysis: Analysis) -> Iterator[Finding]:
    points = grouped(analysis.roofline_points, lambda point: point.case.application)
    for application, cases in grouped(analysis.cases, lambda case: case.application).items():
        for own in grouped(points.get(application, ()), lambda point: point.region == WHOLE_RUN).values():
            point = own[0]
            facts = {"region": point.region, "gflops": point.gflops, "intensity": point.intensity}
            facts |= {"attained": point.attained, "roof": point.roof, "is_whole": point.region == WHOLE_RUN}
            yield Finding(Topic.ROOFLINE, [point.case], facts | {"source": point.source})
        correct = [case for case in cases if case.merit.correct]
        if correct and application not in points:
            node = correct[0].runs[0].manifest.node
            names = {metric.name for metric in correct[0].metrics}
            missing = [name for name in AMOUNTS if name not in names]
            if node.peak_gflops or node.peak_gbytes_per_s or not missing:
                yield Finding(Topic.NO_ROOFLINE, correct[:1], {"missing": missing})
