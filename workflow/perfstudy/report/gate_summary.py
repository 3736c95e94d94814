"""What `gate` and `bisect` found: as a table, in sentences, as Markdown for a pull request, and as JUnit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

from perfstudy.analysis.compare import Change
from perfstudy.analysis.compare.revisions import Rivals
from perfstudy.formatting import Phrase, code, counted, listing, margin, number, percent, shortened, table
from perfstudy.plan.repository import SHORT
from perfstudy.report import junit
from perfstudy.report.change_table import gate_word, interval, row, signed
from perfstudy.report.markup import markdown
from perfstudy.spec.case_key import CaseKey
from perfstudy.strategies.bisection import Trail

_HEADER = ["case", "metric", "before", "now", "worse by", "interval", "pairs", "verdict"]
_ORDER = ("broken", "slower", "undecided", "faster", "same")
_MOST_REGIONS, _MOST_ROWS = 5, 60


@dataclass(frozen=True)
class GateSummary:
    title: str
    changes: Sequence[Change]
    cases: Mapping[CaseKey, Rivals]

    def as_text(self) -> str:
        return "\n".join(
            [self.title, "", table(_HEADER, self._rows(), right=_HEADER[2:7]), "", *self._sentences()]
        )

    def as_json(self) -> dict[str, object]:
        def entry(each: Change) -> dict[str, object]:
            low, high = (each.loss and each.loss.interval) or (None, None)
            figures = {"ratio": each.loss and each.loss.value, "low": low, "high": high, "pairs": each.pairs}
            named = {"case": each.label, "metric": each.name, "verdict": gate_word(each)}
            return {**named, **figures, "reason": _reason(each)}

        return {"cases": [*map(entry, self.changes)]}

    def as_markdown(self) -> str:
        header, *rows = (f"| {' | '.join(map(markdown, cells))} |" for cells in (_HEADER, *self._rows()))
        lines = [header, "|---|---|--:|--:|--:|--:|--:|---|", *rows]
        points = [f"- {markdown(sentence)}" for sentence in self._sentences()]
        return "\n".join([f"## {markdown(self.title)}", "", *points, "", *lines, ""])

    def as_junit(self, name: str, strict: bool) -> str:
        root = Element("testsuites", name=name)
        suite = SubElement(root, "testsuite", name=name)
        tags = {"slower": "failure", "broken": "error", "undecided": "failure" if strict else "skipped"}
        for each in self.changes:
            test = SubElement(suite, "testcase", classname=name, name=f"{each.label}: {each.name}")
            if (word := gate_word(each)) in tags:
                by = signed(each.loss.value) if each.loss else ""
                message = _reason(each) or f"{by} ({interval(each.loss)}) in {counted(each.pairs, 'pair')}"
                SubElement(test, tags[word], message=f"{word}: {message}", type=word)
        return junit.with_totals(root)

    def _rows(self) -> list[list[str]]:
        return [[*row(each, each.loss), str(each.pairs), gate_word(each)] for each in self._shown()]

    def _sentences(self) -> Iterator[str]:
        for each in self._shown():
            if reason := _reason(each):
                yield Phrase(each.label, f" is {gate_word(each)}: {shortened(reason, 300).rstrip('.')}.")
            elif each.verdict == "undecided" and each.loss and each.loss.interval:
                most = each.loss.interval[1] - 1
                excluded = f"a slowdown of more than {percent(most)}" if most > 0 else "any slowdown"
                after = f"after {counted(each.pairs, 'pair')}, which exclude {excluded}"
                yield Phrase(f"The {each.name} of ", each.label, f" is undecided {after}.")
        for key, label in {each.new: each.label for each in self.changes if each.verdict == "worse"}.items():
            yield from _regions(label, self.cases[key])
        words = Counter(map(gate_word, self.changes))
        counts = listing((f"{words[word]} {word}" for word in _ORDER if words[word]), most=len(_ORDER))
        yield f"{counted(len(self.changes), 'comparison')}: {counts or 'nothing could run'}."

    def _shown(self) -> list[Change]:
        """Every broken or slower one, and of the others as many as fit. The worst come first."""
        ordered = sorted(
            self.changes, key=lambda c: (_ORDER.index(gate_word(c)), -c.loss.value if c.loss else -1)
        )
        failing = sum(gate_word(each) in ("broken", "slower") for each in ordered)
        return ordered[: max(_MOST_ROWS, failing)]


def bisect_lines(trail: Trail, subjects: Mapping[str, str]) -> Iterator[str]:
    """`subjects` has the subject of each commit."""
    for commit, run in trail.skipped.items():
        trouble = shortened(f"{run.status}: {run.outcome.reason}", 200)
        yield f"Stepped over {commit[:SHORT]}, which is {trouble}"
    if not (evidence := trail.evidence) or not evidence.pairs:
        reason = _reason(evidence) if evidence else "nothing ran"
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
    yield from (f"  {commit} {subjects[commit]}" for commit in trail.candidates)
    if trail.rivals:
        yield from _regions(evidence.label, trail.rivals)


def _reason(change: Change) -> str:
    """Say why a change has no numbers, or return ""."""
    old, new = change.statuses
    if change.samples:
        return ""
    if new != "passed":
        return f"{new}: {change.reason}"
    return "no pair of runs has it" if old == "passed" else f"the old revision is {old}: {change.reason}"


def _regions(label: str, case: Rivals) -> Iterator[str]:
    for each in case.grown_regions()[:_MOST_REGIONS]:
        growth = f" grew from {number(each.before)} to {number(each.after)} s, by {each.tool}."
        yield Phrase("In ", label, ", ", code(shortened(each.region)), growth)
