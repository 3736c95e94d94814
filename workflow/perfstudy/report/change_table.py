"""The one table of changes, and each command's words for their verdicts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from perfstudy.analysis.compare import Change, Verdict
from perfstudy.analysis.ranking import TIE
from perfstudy.analysis.statistics import Ratio
from perfstudy.formatting import Phrase, counted, digits_for, listing, margin, number, percent, quantity, span
from perfstudy.grouping import grouped
from perfstudy.spec.rules import MetricNotes

_POINTS_SHOWN = 10

# The words of `gate`, of `compare`, of `compare --json` and of `reproduce`.
_WORDS: Mapping[Verdict, tuple[str, str, str, str]] = {
    "broken": ("broken", "{}: stopped passing", "broken", "DIFFERS: it does not pass now"),
    "failing": ("broken", "passes in neither", "failing", "passes in neither"),
    "timeout": ("slower", "{}: it times out", "worse", "DIFFERS: it times out now"),
    "lost": ("lost", "{}: it is gone", "lost", "DIFFERS: it is gone"),
    "new": ("new", "only in B", "new", "only in yours"),
    "incomparable": ("unmeasured", "{}: the units differ", "incomparable", "DIFFERS: in its unit"),
    "worse": ("slower", "{}", "worse", "DIFFERS"),
    "better": ("faster", "improved", "better", "DIFFERS"),
    "mended": ("unmeasured", "passes now", "mended", "DIFFERS: it passes now"),
    "unfinished": ("unmeasured", "not run in both", "unfinished", "not run in both"),
    "undecided": ("undecided", "undecided", "undecided", "within noise"),
    "same": ("same", "unchanged", "same", "within noise"),
    "untested": ("undecided", "too few repeats", "untested", "too few repeats"),
}


def gate_word(change: Change) -> str:
    return _WORDS[change.verdict][0]


def compare_word(change: Change) -> str:
    return _WORDS[change.verdict][1].format("REGRESSION" if change.is_gated else "worse")


def json_word(change: Change) -> str:
    return _WORDS[change.verdict][2]


def reproduce_word(change: Change) -> str:
    if change.is_exact:
        return "equal"
    if change.is_level and change.is_beyond_noise:
        return f"within {100 * TIE:.0f} %"
    return _WORDS[change.verdict][3]


def verdict_word(verdict: Verdict, metric: MetricNotes) -> str:
    """The word of a report, which says "faster" of a time or a rate."""
    if verdict in ("better", "worse"):
        return _WORDS[verdict][0] if metric.is_speed else verdict
    return _WORDS[verdict][3]


def report_words(change: Change) -> str:
    """Like "1.85× faster"."""
    if change.verdict == "broken":
        return f"passes on {change.old.machine}, not on {change.new.machine}"
    word = "equal" if change.is_exact else verdict_word(change.verdict, change.metric)
    return f"{margin(change.size)} {word}" if change.ratio and change.verdict in ("better", "worse") else word


def medians(change: Change) -> list[str]:
    """Return the old and the new median with their unit, and with the digits that tell them apart.

    If a side has none, return both statuses.
    """
    if not change.samples:
        return list(change.statuses)
    values = [sample.median for sample in change.samples]
    return [quantity(value, change.metric.unit, digits_for(values)) for value in values]


def signed(ratio: float) -> str:
    return percent(ratio - 1, "+")


def interval(ratio: Ratio | None) -> str:
    return span(ratio.interval, signed) if ratio and ratio.interval else ""


def row(change: Change, ratio: Ratio | None) -> list[str]:
    """Return the case, the metric, both sides, and `ratio` with its interval."""
    if change.samples:
        sides = [number(sample.median, 4) for sample in change.samples]
    elif change.verdict in ("lost", "new"):
        sides = ["measured", "-"] if change.verdict == "lost" else ["-", "measured"]
    else:
        sides = list(change.statuses)
    return [change.label, change.name, *sides, signed(ratio.value) if ratio else "", interval(ratio)]


def notes(changes: Sequence[Change], word: Callable[[Change], str], of_loss: bool = False) -> Iterator[str]:
    """Say what a table of the points leaves out: each series' mean, units that differ, and the directions."""
    for each in changes:
        if each.averaged and (ratio := each.loss if of_loss else each.ratio):
            points = counted(len(each.averaged), "point")
            by = f"{'is worse' if of_loss else 'changes'} by {signed(ratio.value)}"
            bounds = f" ({interval(ratio)})" if ratio.interval else ""
            yield Phrase("In ", each.label, f", the {each.name} of {points} {by}{bounds}: {word(each)}.")
        elif each.verdict == "incomparable":
            yield Phrase("In ", each.label, f", {each.name} cannot be compared: {each.reason}.")
    yield from directions(change.metric for change in changes if change.samples)


def directions(metrics: Iterable[MetricNotes]) -> Iterator[str]:
    for better, own in grouped(metrics, lambda metric: metric.better).items():
        yield f"{better.capitalize()} is better for {listing(dict.fromkeys(each.name for each in own), 20)}."


def folded_rows(changes: Sequence[Change], word: Callable[[Change], str]) -> Iterator[list[str]]:
    """Of a series, show the points that changed most, and count the others. Each lost one is named."""
    numbers = (change for change in changes if not change.averaged)
    for alike in grouped(numbers, lambda c: (c.new, c.metric.name, c.place is None, word(c))).values():
        first, shown = alike[0], alike
        if len(alike) > 1 and all(each.verdict in ("same", "untested") for each in alike):
            shown = []
        elif len(alike) > _POINTS_SHOWN and not (first.verdict == "lost" and first.is_gated):
            largest = {each.place for each in sorted(alike, key=lambda each: -each.size)[:_POINTS_SHOWN]}
            shown = [change for change in alike if change.place in largest]
        yield from ([*row(change, change.ratio), word(change)] for change in shown)
        if rest := len(alike) - len(shown):
            points = counted(rest, "more point" if shown else "point")
            yield [first.label, f"{first.metric.name} at {points}", "", "", "", "", word(first)]
