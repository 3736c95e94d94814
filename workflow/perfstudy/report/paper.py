"""Files for a paper: the tables as LaTeX, and the folders that hold them and the figures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.baselines import curve_label
from perfstudy.analysis.duels import Duel
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.statistics import Sample
from perfstudy.formatting import assignments, number, percent, span, times
from perfstudy.store.ownership import OutputFolder

File = tuple[str, bytes]  # its name and its content

_IN_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},  # after \\ they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "×": r"$\times$",
    "µ": r"$\mu$",
    "μ": r"$\mu$",
    "…": r"\dots{}",
}


def replace_folder(output: OutputFolder, name: str, contents: Iterable[File]) -> list[str]:
    """Write the files, and remove those of an earlier time. Return their paths in the output folder."""
    written, unchanged = [], set()
    for file, content in contents:
        path = output.path / name / file
        if path.suffix == ".csv" and path.is_file() and path.read_bytes() == content:
            unchanged.add(path.stem)
        output.write(f"{name}/{file}", content)
        written.append(f"{name}/{file}")
    for earlier in output.names(name).difference(written):
        if Path(earlier).stem not in unchanged:  # else it shows the same data in another format
            output.remove(earlier)
    return written


def file_names(titles: Iterable[str]) -> Iterator[str]:
    """Yield a distinct name for each title, which LaTeX can include."""
    seen: dict[str, int] = {}
    for title in titles:
        name = re.sub(r"[^A-Za-z0-9]+", "-", title)[:100].strip("-").lower() or "untitled"
        seen[name] = seen.get(name, 0) + 1
        yield name if seen[name] == 1 else f"{name}--{seen[name]}"


def latex_tables(analysis: Analysis) -> Iterator[File]:
    tables = [_ranking(analysis, ranking) for ranking in (*analysis.rankings, *analysis.other_rankings)]
    for title, duels in (("baselines", analysis.against_baselines), ("machines", analysis.across_machines)):
        tables += [_duels(title, duels)] if duels else []
    if analysis.curves:
        rows = [
            [
                curve_label(curve) or pair.case.application,
                str(pair.size),
                times(speedup.value),
                percent(efficiency.value),
            ]
            for curve in analysis.curves
            for pair in curve
            if (speedup := pair.speedup()) and (efficiency := pair.efficiency())
        ]
        tables.append(
            ("scaling", "lrrr", [["Case", analysis.curves[0][0].resource, "Speed-up", "Efficiency"], *rows])
        )
    for name, (title, columns, rows) in zip(file_names(table[0] for table in tables), tables, strict=True):
        header, *lines = (" & ".join(map(_escaped, row)) + r" \\" for row in rows)
        heading = [
            f"% {_escaped(title)}. Written by perfstudy; it needs no package.",
            rf"\begin{{tabular}}{{{columns}}}",
        ]
        yield (
            f"{name}.tex",
            "\n".join(
                [*heading, r"\hline", header, r"\hline", *lines, r"\hline", "\\end{tabular}\n"]
            ).encode(),
        )


Table = tuple[str, str, list[list[str]]]  # a title, the alignment of each column, and the rows


def _ranking(analysis: Analysis, ranking: Ranking) -> Table:
    first, baselines = ranking.first, analysis.baselines | analysis.other_baselines
    speedups = {
        case: ratio for case in ranking.ranked if case in baselines and (ratio := baselines[case].speedup())
    }
    metric = f"{first.merit} ({first.unit})" if first.unit else first.merit
    rows = [["Case", metric, "95 % interval", "Runs", *["Speed-up"] * bool(speedups)]]
    for case in ranking.ranked:
        cells = [
            ranking.name_of(case),
            number(case.result.median, ranking.digits),
            _interval(case.result, ranking.digits),
        ]
        rows.append(
            [
                *cells,
                str(case.result.n),
                *([times(speedups[case].value) if case in speedups else ""] if speedups else []),
            ]
        )
    rows += [
        [ranking.name_of(case), "unreliable" if case.correct else "wrong", *[""] * (len(rows[0]) - 2)]
        for case in ranking.wrong
    ]
    return (
        f"{first.application} {first.merit} {assignments(ranking.shared)}".rstrip(),
        "l" + "r" * (len(rows[0]) - 1),
        rows,
    )


def _interval(sample: Sample, digits: int) -> str:
    return span(sample.interval, lambda value: number(value, digits)) if sample.interval else ""


def _duels(title: str, duels: Sequence[Duel]) -> Table:
    rows = [[duel.case.label, duel.other.label, duel.case.merit, *duel.figures, duel.text] for duel in duels]
    return title, "lllrrl", [["Case", "Against", "Metric", "Its median", "The other's", "Verdict"], *rows]


def _escaped(text: str) -> str:
    """Plain LaTeX knows Latin letters only, so any other stands as its code."""

    def letter(each: str) -> str:
        is_known = " " <= each <= "~" or ("\xc0" <= each <= "\xff" and each not in "ÐÞðþ")
        return _IN_LATEX.get(each) or (each if is_known else f"{{[U+{ord(each):04X}]}}")

    return re.sub(
        r"(?<=[-`'!?])(?=[-`'])", "{}", "".join(map(letter, " ".join(text.split())))
    )  # no ligatures
