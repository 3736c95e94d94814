"""Cases side by side: each against its baseline, and against itself on another machine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from perfstudy.analysis import statistics
from perfstudy.analysis.baselines import BaselinePair
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.statistics import FEWEST, Ratio
from perfstudy.formatting import better, digits_for, margin, quantity


@dataclass(frozen=True, eq=False)
class Duel:
    case: CaseResult
    other: CaseResult
    confidence: float

    @cached_property
    def verdict(self) -> Literal["worse", "better", "same", "untested"]:
        if min(self.case.result.n, self.other.result.n) < FEWEST:
            return "untested"
        if self.case.beats(self.other, self.confidence):
            return "better"
        return "worse" if self.other.beats(self.case, self.confidence) else "same"

    @cached_property
    def gain(self) -> Ratio | None:
        """How many times better the case is than the other."""
        top, bottom = (self.case, self.other) if self.case.higher_is_better else (self.other, self.case)
        return statistics.ratio(top.result, bottom.result, self.confidence)

    @property
    def size(self) -> float:
        return self.gain.size if self.gain else 1

    @property
    def word(self) -> str:
        good = better(self.case.unit)
        words = {"better": good, "worse": "slower" if good == "faster" else "worse"}
        return (words | {"same": "within noise", "untested": "too few repeats"})[self.verdict]

    @property
    def text(self) -> str:
        return (
            f"{margin(self.size)} {self.word}"
            if self.gain and self.verdict in ("better", "worse")
            else self.word
        )

    @property
    def figures(self) -> list[str]:
        medians = [self.case.result.median, self.other.result.median]
        return [quantity(median, self.case.unit, digits_for(medians)) for median in medians]


def against_baselines(pairs: Mapping[CaseResult, BaselinePair], rankings: Sequence[Ranking]) -> list[Duel]:
    """A baseline that names a count is a matter of scaling, and is left out."""
    wanted = [
        (case, pair.baseline)
        for case, pair in pairs.items()
        if not pair.resource and case is not pair.baseline
    ]
    # A winner has beaten every other case, which needs no allowance for the many comparisons.
    sure = {each.first: each for each in rankings if len(each.leaders) == 1}
    confidence = statistics.jointly(len(wanted))
    return _worst_first(
        Duel(case, base, sure[case].confidence if case in sure and base in sure[case].ranked else confidence)
        for case, base in wanted
    )


def across_machines(cases: Sequence[CaseResult]) -> list[Duel]:
    """Pair each case with the same case on the first machine that has it."""
    first: dict[object, CaseResult] = {}
    wanted = []
    for case in (case for case in cases if case.correct):
        values = frozenset(item for item in case.label_values.items() if item[0] != "machine")
        other = first.setdefault((values, case.merit, case.unit, case.higher_is_better), case)
        wanted += [(case, other)] * (other.machine != case.machine)
    return _worst_first(Duel(*pair, statistics.jointly(len(wanted))) for pair in wanted)


def _worst_first(duels: Iterable[Duel]) -> list[Duel]:
    order = ["worse", "better", "same", "untested"]
    return sorted(duels, key=lambda duel: (order.index(duel.verdict), -duel.size))
