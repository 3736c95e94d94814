"""What `gate` and `bisect` found: as a table, in sentences, as Markdown for a pull request, and as JUnit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

from perfstudy.analysis.compare import Change
from perfstudy.analysis.compare.revisions import Rivals
from perfstudy.analysis.statistics import cells_of
from perfstudy.formatting import (
    Phrase,
    code,
    counted,
    key_lines,
    listing,
    margin,
    number,
    percent,
    shortened,
    table,
    whole_of,
)
from perfstudy.grouping import grouped
from perfstudy.inputs.git import SHORT
from perfstudy.report import junit
from perfstudy.report.change_table import directions, gate_word, interval, notes, row, signed
from perfstudy.report.markup import markdown
from perfstudy.spec.case_key import CaseKey
from perfstudy.strategies.bisection import Trail
from perfstudy.strategies.gating import fails

_HEADER = ["case", "metric", "before", "now", "worse by", "interval", "pairs", "verdict"]
_ORDER = ("broken", "slower", "lost", "unmeasured", "undecided", "faster", "new", "same")
_MOST_REGIONS, _MOST_ROWS, _MOST_POINTS = 5, 60, 10


@dataclass(frozen=True)
class GateSummary:
    title: str
    changes: Sequence[Change]
    cases: Mapping[CaseKey, Rivals]

    def as_text(self) -> str:
        rows = table(_HEADER, self._rows(), right=_HEADER[2:7])
        return "\n".join([self.title, "", rows, "", *self._sentences()])

    def as_json(self) -> dict[str, object]:
        def entry(each: Change) -> dict[str, object]:
            named = {"case": whole_of(each.label), "metric": each.name, "verdict": gate_word(each)}
            figures = {**cells_of(each.loss), "pairs": each.pairs}
            return {**named, **figures, "reason": _reason(each), "better": each.metric.better}

        means = (each for each in self.changes if each.averaged)
        entries = [entry(each) | {"metric": each.metric.name, "points": len(each.averaged)} for each in means]
        return {"cases": [*map(entry, self._numbers)], "means": entries}

    def as_markdown(self) -> str:
        header, *rows = (f"| {' | '.join(map(markdown, cells))} |" for cells in (_HEADER, *self._rows()))
        lines = [header, "|---|---|--:|--:|--:|--:|--:|---|", *rows]
        points = [f"- {markdown(sentence)}" for sentence in self._sentences()]
        return "\n".join([f"## {markdown(self.title)}", "", *points, "", *lines, ""])

    def as_junit(self, name: str, strict: bool) -> str:
        root = Element("testsuites", name=name)
        suite = SubElement(root, "testsuite", name=name)
        # A series' mean is a test only where it fails alone.
        failed = {(each.new, each.metric) for each in self._numbers if fails(each, strict)}
        means = (each for each in self.changes if each.averaged and (each.new, each.metric) not in failed)
        for each in (*self._numbers, *(mean for mean in means if fails(mean, strict))):
            test = SubElement(suite, "testcase", classname=name, name=f"{whole_of(each.label)}: {each.name}")
            if fails(each, strict) or each.is_open:
                word, tag = gate_word(each), "skipped"
                if fails(each, strict):
                    tag = "error" if word in ("broken", "unmeasured") else "failure"
                by = signed(each.loss.value) if each.loss else ""
                measured = f"{by} ({interval(each.loss)}) in {counted(each.pairs, 'pair')}"
                message = _reason(each) or f"{measured}; {each.metric.better} is better"
                SubElement(test, tag, message=f"{word}: {message}", type=word)
        return junit.with_totals(root)

    @property
    def _numbers(self) -> list[Change]:
        """All but the means, the worst first."""
        numbers = (each for each in self.changes if not each.averaged)
        return sorted(numbers, key=lambda c: (_ORDER.index(gate_word(c)), -c.loss.value if c.loss else -1))

    def _rows(self) -> list[list[str]]:
        """Show all that fails, and of the rest as much as fits."""
        shown, seen = list[Change](), Counter[object]()
        for each in self._numbers:
            kind = each.new, each.metric, gate_word(each)
            seen[kind] += 1
            if fails(each) or (len(shown) < _MOST_ROWS and seen[kind] <= _MOST_POINTS):
                shown.append(each)
        rows = [[*row(each, each.loss), str(each.pairs), _word(each)] for each in shown]
        if rest := seen.total() - len(shown):
            rows.append([f"and {rest:,} more", *[""] * (len(_HEADER) - 1)])
        return rows

    def _sentences(self) -> Iterator[str]:
        numbers = self._numbers
        for alike in grouped(numbers, lambda each: (each.new, each.metric, each.verdict)).values():
            first = alike[0]
            if first.verdict in ("lost", "new"):
                names, verb = listing((each.name for each in alike), 20), "are" if alike[1:] else "is"
                yield Phrase("In ", first.label, f", {names} {verb} {gate_word(first)}: {_reason(first)}.")
            elif reason := _reason(first):
                yield Phrase(first.label, f" is {gate_word(first)}: {shortened(reason, 400).rstrip('.')}.")
            elif first.verdict == "undecided" and first.is_gated:
                yield _undecided(alike)
        yield from notes(self.changes, _word, of_loss=True)
        slower = (each for each in self.changes if each.verdict == "worse" and each.is_gated)
        for key, label in {each.new: each.label for each in slower}.items():
            yield from _regions(label, self.cases[key])
        yield from key_lines(*(each.label for each in self.changes))
        words = Counter(map(gate_word, numbers))
        counts = listing((f"{words[word]} {word}" for word in _ORDER if words[word]), most=len(_ORDER))
        yield f"{counted(len(numbers), 'comparison')}: {counts or 'nothing could run'}."


def _word(change: Change) -> str:
    return f"{gate_word(change)} (allowed)" if change.is_worse and not change.is_gated else gate_word(change)


def _undecided(alike: Sequence[Change]) -> str:
    """`alike` are points of one metric, or its one number."""
    first, after = alike[0], f"after {counted(max(each.pairs for each in alike), 'pair')}"
    bounds = [each.loss.interval[1] for each in alike if each.loss and each.loss.interval]
    if len(bounds) == len(alike):
        after += f", which exclude a slowdown of more than {percent(max(bounds) - 1)}"
    where = f" at {len(alike):,} points" if alike[1:] else ""
    name = first.metric.name if where else first.name
    return Phrase(f"The {name} of ", first.label, f" is undecided{where} {after}.")


def bisect_lines(trail: Trail, subjects: Mapping[str, str]) -> Iterator[str]:
    """`subjects` has the subject of each commit."""
    if evidence := trail.evidence:
        yield from key_lines(evidence.label)
    for commit, trouble in trail.skipped.items():
        yield f"Stepped over {commit[:SHORT]}, which is {shortened(trouble, 200)}"
    candidates = [f"  {commit} {subjects[commit]}" for commit in trail.candidates]
    if evidence and not evidence.pairs and trail.ending in ("found", "untestable"):
        culprit = "This commit" if trail.ending == "found" else "One of these commits"
        if evidence.verdict == "timeout":
            yield f"{culprit} makes {evidence.label} slower: {evidence.reason}."
        else:
            yield f"{culprit} loses the {evidence.name} of {evidence.label}:"
        yield from candidates
        return
    if not evidence or not evidence.pairs:
        reason = f"{evidence.label}: {_reason(evidence)}" if evidence else "nothing ran"
        yield f"Nobody is blamed, as the commits cannot be compared: {reason}."
        return
    subject = f"{evidence.name} of {evidence.label}"
    measured = f"{interval(evidence.loss) or 'no ratio'}, in {counted(evidence.pairs, 'pair')}"
    worse = f"{margin(evidence.loss.value)} worse" if evidence.loss else "worse"
    if trail.ending == "found":
        yield f"This commit makes the {subject} {worse} than its parent ({measured}):"
    elif trail.ending == "untestable":
        yield f"One of these commits makes the {subject} {worse} ({measured}):"
    elif trail.ending == "unconfirmed":
        yield (
            f"Nobody is blamed: the search ends here, but the {subject} is not clearly worse "
            f"than just before ({measured}). It may have grown in small steps."
        )
    else:
        yield (
            "Nobody is blamed: the bad commit is not slower than the good one beyond noise. "
            f"The {subject} changes by {measured}."
        )
    yield from candidates
    yield from directions([evidence.metric])
    if trail.rivals:
        yield from _regions(evidence.label, trail.rivals)


def _reason(change: Change) -> str:
    """Say why a change has no numbers, or return ""."""
    old, new = change.statuses
    if change.samples:
        return ""
    if change.verdict in ("lost", "new"):
        return f"measured only in the {'old' if change.verdict == 'lost' else 'new'} revision"
    if new != "passed":
        return f"{new}: {change.reason}"
    if old != "passed":
        return f"the old revision is {old}: {change.reason}"
    return change.reason or "no pair of runs has it"


def _regions(label: str, case: Rivals) -> Iterator[str]:
    grown = case.grown_regions()
    for each in grown[:_MOST_REGIONS]:
        growth = f" grew from {number(each.before)} to {number(each.after)} s, by {each.tool}."
        yield Phrase("In ", label, ", ", code(each.region), growth)
    for tool, rest in grouped(grown[_MOST_REGIONS:], lambda each: each.tool).items():
        before, after = number(sum(each.before for each in rest)), number(sum(each.after for each in rest))
        growth = f", {counted(len(rest), 'more region')} grew from {before} to {after} s, by {tool}."
        yield Phrase("In ", label, growth)
