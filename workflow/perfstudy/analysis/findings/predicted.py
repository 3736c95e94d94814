"""What `predict` asked for: each curve's predictions, and each refusal."""

from collections.abc import Iterator

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.predictions import PredictedCurve, has_a_number
from perfstudy.grouping import gathered, grouped
from perfstudy.spec import limits


def find(analysis: Analysis) -> Iterator[Finding]:
    for curve in analysis.predicted_curves:
        if curve.predictions:
            yield _prediction(curve)
        for reason, values in grouped(curve.wanted, curve.refusal).items():
            if reason:
                yield _refusal(curve, reason, values)
    asked = ((name, case) for case in analysis.cases for name in case.rules.predict)
    unusable = gathered((name, case) for name, case in asked if not has_a_number(case, name))
    for variable, cases in unusable.items():
        yield Finding(Topic.NO_PREDICTION, cases, {"variable": variable}, kind="no-number")


def _prediction(curve: PredictedCurve) -> Finding:
    own = curve.predictions
    facts = {
        "curve": curve,
        "metric": curve.metric,
        "predicted_at": [float(each.at) for each in own],
        "predicted": [each.value for each in own],
        "low": [each.low for each in own],
        "high": [each.high for each in own],
        "node_hours": [each.node_hours for each in own],
        "back_test_at": [at for at, _ in curve.back_tests],
        "back_test_error": [abs(ratio - 1) for _, ratio in curve.back_tests],
        "failed": [case for case in curve.cases if curve.x_of(case) > curve.x_of(curve.last)],
    }
    return Finding(Topic.PREDICTION, curve.measured[::-1], facts)


def _refusal(curve: PredictedCurve, reason: str, values: list[str]) -> Finding:
    facts = {
        "curve": curve,
        "wanted": values,
        "measured": len(curve.measured_at),
        "fewest": limits.FEWEST_TO_PREDICT,
        "reach": limits.LONGEST_REACH,
    }
    return Finding(Topic.NO_PREDICTION, curve.cases[::-1], facts, kind=reason)
