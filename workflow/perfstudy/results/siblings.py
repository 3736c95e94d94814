"""Judges what one run cannot show alone: a series that is cut off, and an answer unlike the baseline's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low

from perfstudy.formatting import assignments
from perfstudy.results.baselines import matched
from perfstudy.results.grouping import Identity
from perfstudy.results.judge import checked_values
from perfstudy.results.measuring import at_text
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import BASELINE, Check, Rules, Status
from perfstudy.spec.names import PLAIN
from perfstudy.spec.selector import described, selects
from perfstudy.spec.tree import Text
from perfstudy.store.manifest import CaseEntry, Manifest


def with_whole_series(repeats: list[RunResult]) -> list[RunResult]:
    """Fail each repeat that lacks a point which another one has."""
    passed = [run for run in repeats if run.status == "passed"]
    for name in dict.fromkeys(name for run in passed for name in run.series):
        rules = passed[0].rules
        places = dict.fromkeys(at for run in passed for at in run.series.get(name, ()))
        for index, run in enumerate(repeats if rules.metrics[Text(name)].count != "any" else ()):
            if run.status == "passed" and len(own := run.series.get(name, {})) < len(places):
                lacked = at_text(rules.by(name), next(at for at in places if at not in own))
                reason = (
                    f"{name} has {len(own):,} of the {len(places):,} points of its repeats, "
                    f"and none{lacked}: the table is cut off; if its rows may vary, add `count: any`"
                )
                repeats[index] = run.judged_as("unreadable", reason)
    return repeats


@dataclass(frozen=True, eq=False)
class _Case:
    manifest: Manifest
    entry: CaseEntry
    identity: Identity
    attributes: Identity
    rules: Rules
    experiment: object


class BaselineChecks:
    """Applies the checks with `near: baseline`."""

    def __init__(
        self, manifests: Sequence[Manifest], runs_of: Callable[[Manifest, CaseEntry], list[RunResult]]
    ) -> None:
        """`runs_of` judges a case's runs by all other checks."""
        self._runs_of = runs_of
        self._cases: dict[object, _Case] = {}
        for found in manifests:
            for entry in sorted(found.entries, key=lambda entry: entry.tool != PLAIN):
                key = found.key_of(entry).plain
                attributes = {**found.attributes(entry), "tool": PLAIN}
                case = _Case(
                    found, entry, key.values, attributes, found.rules_of(entry), (id(found), entry.rules)
                )
                self._cases.setdefault(key, case)
        self._baselines = matched(list(self._cases.values()))

    @staticmethod
    def are_in(manifests: Iterable[Manifest]) -> bool:
        return any(
            check.near == BASELINE for each in manifests for rules in each.rules for check in rules.checks
        )

    def applied(self, run: RunResult) -> RunResult:
        for check in run.rules.checks if run.status == "passed" else ():
            if (
                check.near == BASELINE
                and selects(check.when, run.attributes)
                and (found := self._problem(check, run))
            ):
                return run.judged_as(*found)
        return run

    def _problem(self, check: Check, run: RunResult) -> tuple[Status, str] | None:
        name = check.metric or ""
        by, baseline = run.rules.by(name), self._baselines.get(self._cases[run.key.plain])
        values = list(checked_values(check, by, run.metrics, run.series))
        if not values:
            return None
        if baseline is None:
            return (
                "unreadable",
                f"{name} cannot be checked: no one case with {described(run.rules.baseline)} is like it",
            )
        label = assignments({key: baseline.attributes[key] for key in run.rules.baseline})
        theirs = self._runs_of(baseline.manifest, baseline.entry)
        if not (passed := [each for each in theirs if each.status == "passed"]):
            if any(each.status == "pending" for each in theirs):
                return "pending", f"{name} will be checked once its baseline, {label}, has run"
            return "unreadable", f"{name} cannot be checked: its baseline, {label}, has no passed run"
        for at, value in values:
            answers = [answer for each in passed if (answer := each.value(name, at)) is not None]
            if not answers:
                return "unreadable", f"its baseline, {label}, has no {name}{at_text(by, at)}"
            if abs(value - (answer := median_low(answers))) > allowance(check.tolerance or "0", answer):
                found = f"{name}{at_text(by, at)} is {value:.15g}"
                return (
                    "wrong",
                    f"{found}, not within {check.tolerance} of the {answer:.15g} of its baseline, {label}",
                )
        for each in passed if values[0][0] is not None and check.at is None else ():
            if lacked := [at for at in each.series.get(name, ()) if at not in run.series[name]]:
                return (
                    "wrong",
                    f"{name} has no point{at_text(by, lacked[0])}, which its baseline, {label}, has",
                )
        return None
