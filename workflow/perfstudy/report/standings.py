"""Each ranking as a table, with a strip that shows every repeat of a case."""

import json
import math
from collections.abc import Callable, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.compare import Change
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.findings.trust import is_noisy
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.speedups import BaselinePair
from perfstudy.formatting import assignments, whole_of
from perfstudy.grouping import grouped
from perfstudy.results.matching import without

_MOST_RANKINGS = 24
_MOST_RANKED, _MOST_WRONG, _MOST_DOTS = 20, 5, 100


def standings_of(analysis: Analysis, of_merit: bool) -> dict[str, object]:
    """Rankings that differ only in their machine share an axis, so that their bars can be compared."""

    def problem(ranking: Ranking) -> object:
        shared = without(ranking.shared, ["machine"])
        return ranking.first.case.application, ranking.metric.name, ranking.metric.unit, *shared.items()

    rankings = [ranking for ranking in analysis.rankings if ranking.first.is_merit is of_merit]
    shown, axes = rankings[:_MOST_RANKINGS], {}
    for key, own in grouped(shown, problem).items():
        estimates = [each for ranking in own for _, each in _rows(ranking)]
        values = [0, *(value for each in estimates for value in (*each.result.values, *each.targets))]
        axes[key] = -_round_up(-min(values)), _round_up(max(values)) or 1
    return {
        "shown": [_standing(analysis, each, *axes[problem(each)]) for each in shown],
        "total": len(rankings),
    }


def log_scale(changes: Sequence[Change]) -> tuple[float, Callable[[float], float]]:
    """Return the largest ratio on an axis that has 1 in its middle, and a ratio's position on it."""
    reach = _round_up(max(1.1, *(change.size for change in changes)))
    return reach, lambda ratio: min(1, max(0, 0.5 + math.log(max(ratio, 1e-300)) / math.log(reach) / 2))


def _rows(ranking: Ranking) -> list[tuple[int, Estimate]]:
    """Number the cases that are shown. One that is not ranked has 0."""
    ranks = list(enumerate(ranking.ranked, 1))
    if len(ranks) > 1.5 * _MOST_RANKED:
        first_behind = max(_MOST_RANKED, len(ranking.leaders) + 1)  # a finding names it
        kept = (first_behind, len(ranking.leaders), len(ranks))
        ranks = [(n, each) for n, each in ranks if n < _MOST_RANKED or n in kept]
    return ranks + [(0, each) for each in ranking.wrong[:_MOST_WRONG]]


def _standing(analysis: Analysis, ranking: Ranking, low: float, high: float) -> dict[str, object]:
    entries = [_entry(ranking, each, rank, analysis.with_baseline(each)) for rank, each in _rows(ranking)]
    return {
        "ranking": ranking,
        "entries": entries,
        "baselines": [*dict.fromkeys(entry["baseline"] for entry in entries if entry["baseline"])],
        "left_out": len(ranking.ranked) + len(ranking.wrong) - len(entries),
        "for_copying": lambda: json.dumps(_plain_rows(analysis, ranking)).encode(),
        "axis": (low, high),
        "at": lambda value: min(1, max(0, (value - low) / (high - low))),  # a value's position on a strip
    }


def _plain_rows(analysis: Analysis, ranking: Ranking) -> list[list[str]]:
    """Return every case of a ranking for a spreadsheet, with whole values and one thing in each cell."""
    header = ["Rank", "Case", "Median", "Unit", "Low", "High", "Runs", "Behind first", "Speed-up", "Notes"]
    rows = [[*header, "Metric", "With"]]
    shared = ranking.metric.title, whole_of(assignments(ranking.shared))
    for rank, each in (*enumerate(ranking.ranked, 1), *((0, each) for each in ranking.wrong)):
        sample, pair = each.result, analysis.with_baseline(each)
        interval = sample.interval if rank and sample.interval else (None, None)
        behind = ranking.first.gain_over(each) if rank > 1 else None
        ratios = (
            ratio.value if ratio else None for ratio in (behind, pair.speedup if rank and pair else None)
        )
        median, *figures = (
            "" if value is None else f"{value:.{max(6, ranking.digits)}g}"
            for value in (sample.median, *interval, sample.n, *ratios)
        )
        name, notes = whole_of(ranking.name_of(each)), ", ".join(_tags(ranking, each, rank, pair))
        rows.append([str(rank or ""), name, median, ranking.metric.unit, *figures, notes, *shared])
    return rows


def _baseline_name(ranking: Ranking, pair: BaselinePair) -> str:
    case = pair.baseline.case
    return case.label_without([name for name, _ in ranking.shared.items() & case.label_values.items()])


def _tags(ranking: Ranking, estimate: Estimate, rank: int, pair: BaselinePair | None) -> list[str]:
    has_leaders = len(ranking.ranked) > 1 and ranking.enough_repeats and not ranking.is_mixed
    tags = {
        "best" if ranking.has_winner else "tied": has_leaders and estimate in ranking.leaders,
        "baseline": pair and pair.baseline is estimate,
        "noisy": rank and is_noisy(estimate.result),
        "unreliable" if estimate.correct else "wrong": not rank,
    }
    return [tag for tag, applies in tags.items() if applies]


def _entry(ranking: Ranking, estimate: Estimate, rank: int, pair: BaselinePair | None) -> dict[str, object]:
    sample = estimate.result
    return {
        "case": estimate.case,
        "label": ranking.name_of(estimate),
        "rank": rank,
        "sample": sample,
        "dots": sample.values[:: math.ceil(sample.n / _MOST_DOTS)],
        "tags": _tags(ranking, estimate, rank, pair),
        "speedup": pair.speedup if rank and pair else None,
        "baseline": _baseline_name(ranking, pair) if pair else None,
        "behind": ranking.first.gain_over(estimate) if rank > 1 else None,
        "references": estimate.targets,
    }


def _round_up(value: float) -> float:
    """Return a round number above the value, for the end of an axis."""
    if not 1e-300 < value < 1e300:
        return max(0, value)
    power = math.pow(10, math.floor(math.log10(value)))
    return next(n * power for n in (1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12) if n * power > value * 1.02)
