"""The verdicts of `gate` as a table, in sentences, as Markdown for a pull request, and as JUnit."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement

from perfstudy.analysis.matches import Judged
from perfstudy.formatting import counted, listing, number, percent, shortened
from perfstudy.report import junit
from perfstudy.report.markup import markdown

HEADER = ["case", "metric", "before", "now", "worse by", "interval", "pairs", "verdict"]
_ORDER = ("broken", "slower", "undecided", "faster", "same")
_MOST_REGIONS, _MOST_ROWS = 5, 60


def worst_first(found: Sequence[Judged]) -> list[Judged]:
    return sorted(found, key=lambda each: (_ORDER.index(each.verdict), -(each.ratio or 1)))


def rows(found: Sequence[Judged]) -> list[list[str]]:
    """Every broken or slower one, and of the others as many as fit."""
    failing = sum(each.verdict in ("broken", "slower") for each in found)
    return [_row(each) for each in worst_first(found)[: max(_MOST_ROWS, failing)]]


def _row(each: Judged) -> list[str]:
    medians = [number(value, 4) for value in each.medians] or ["", ""]
    return [
        each.rivals.label,
        each.metric,
        *medians,
        _signed(each.ratio),
        interval(each),
        str(each.pairs),
        each.verdict,
    ]


def _signed(ratio: float | None) -> str:
    return "" if ratio is None else percent(ratio - 1, "+")


def interval(each: Judged) -> str:
    return f"{_signed(each.low)} to {_signed(each.high)}" if each.high else ""


def sentences(found: Sequence[Judged]) -> Iterator[str]:
    for each in worst_first(found)[:_MOST_ROWS]:
        subject = f"The {each.metric} of {each.rivals.label}"
        if each.reason:
            yield f"{each.rivals.label} is {each.verdict}: {shortened(each.reason, 300).rstrip('.')}."
        elif each.verdict == "undecided" and each.high:
            excluded = (
                f"a slowdown of more than {percent(each.high - 1)}" if each.high > 1 else "any slowdown"
            )
            yield f"{subject} is undecided after {counted(each.pairs, 'pair')}, which exclude {excluded}."
    for case in dict.fromkeys(each.rivals for each in found if each.verdict == "slower"):
        yield from regions(case.label, case.grown_regions())
    counts = [
        f"{count} {verdict}"
        for verdict in _ORDER
        if (count := sum(each.verdict == verdict for each in found))
    ]
    yield f"{counted(len(found), 'comparison')}: {listing(counts, most=5) or 'nothing could run'}."


def regions(label: str, grown: Sequence[tuple[str, str, float, float]]) -> Iterator[str]:
    for tool, name, before, after in grown[:_MOST_REGIONS]:
        yield f"In {label}, `{shortened(name)}` grew from {number(before)} to {number(after)} s, by {tool}."


def as_markdown(title: str, found: Sequence[Judged]) -> str:
    table = [HEADER, *rows(found)]
    lines = [f"| {' | '.join(map(markdown, row))} |" for row in table]
    lines.insert(1, "|---|---|--:|--:|--:|--:|--:|---|")
    return "\n".join(
        [f"## {markdown(title)}", "", *(f"- {markdown(each)}" for each in sentences(found)), "", *lines, ""]
    )


def as_junit(name: str, found: Sequence[Judged], strict: bool) -> str:
    root = Element("testsuites", name=name)
    suite = SubElement(root, "testsuite", name=name)
    tags = {"slower": "failure", "broken": "error", "undecided": "failure" if strict else "skipped"}
    for each in found:
        test = SubElement(suite, "testcase", classname=name, name=f"{each.rivals.label}: {each.metric}")
        if each.verdict in tags:
            message = (
                each.reason or f"{_signed(each.ratio)} ({interval(each)}) in {counted(each.pairs, 'pair')}"
            )
            SubElement(test, tags[each.verdict], message=f"{each.verdict}: {message}", type=each.verdict)
    return junit.with_totals(root)
