"""Files for a paper: the tables as LaTeX, and the folders that hold them and the figures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.compare import Change
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.speedups import Curve, curve_label
from perfstudy.formatting import Phrase, assignments, number, percent, span, times
from perfstudy.report import latex
from perfstudy.report.change_table import medians, report_words
from perfstudy.report.latex import Tabular
from perfstudy.store.ownership import OutputFolder

NamedBytes = tuple[str, bytes]  # a file's name and its content


def replace_folder(output: OutputFolder, name: str, contents: Iterable[NamedBytes]) -> list[str]:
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


def latex_tables(analysis: Analysis) -> Iterator[NamedBytes]:
    tables = [_ranking(analysis, ranking) for ranking in analysis.rankings]
    for title, changes in (("baselines", analysis.against_baselines), ("machines", analysis.across_machines)):
        if changes:
            tables.append(_changes(analysis, title, changes))
    if analysis.curves:
        tables.append(_scaling(analysis.curves))
    note = f"Only the cases with {analysis.narrowed_to}." if analysis.narrowed_to else ""
    for name, table in zip(file_names(table.title for table in tables), tables, strict=True):
        yield f"{name}.tex", latex.source(table, note).encode()


def _ranking(analysis: Analysis, ranking: Ranking) -> Tabular:
    metric, digits = ranking.metric, ranking.digits
    heading = f"{metric.title} ({metric.unit})" if metric.unit else metric.title
    rows = [["Case", heading, "95 % interval", "Runs", "Speed-up"]]
    for each in ranking.ranked:
        sample, pair = each.result, analysis.with_baseline(each)
        interval = span(sample.interval, lambda value: number(value, digits)) if sample.interval else ""
        speedup = times(pair.speedup.value) if pair and pair.speedup else ""
        rows.append([ranking.name_of(each), number(sample.median, digits), interval, str(sample.n), speedup])
    rows += (
        [ranking.name_of(each), "unreliable" if each.correct else "wrong", "", "", ""]
        for each in ranking.wrong
    )
    width = 5 if any(row[-1] for row in rows[1:]) else 4
    title = Phrase(f"{ranking.first.case.application} {metric.name} ", assignments(ranking.shared))
    note = Phrase("With ", assignments(ranking.shared), ".") if ranking.shared else ""
    return Tabular(title, "lrrrr"[:width], [row[:width] for row in rows], note)


def _changes(analysis: Analysis, title: str, changes: Sequence[Change]) -> Tabular:
    rows = [["Case", "Against", "Metric", "Its median", "The other's", "Verdict"]]
    for each in changes:
        old, new = medians(each)
        case, other = analysis.by_key[each.new], analysis.by_key[each.old]
        against = other.label_without([name for name, _ in case.values.items() & other.values.items()])
        names = each.label, against, each.name_by(analysis.labels)
        rows.append([*names, new, old, report_words(each)])
    return Tabular(title, "lllrrl", rows)


def _scaling(curves: Sequence[Curve]) -> Tabular:
    is_mixed = len({curve[0].resource for curve in curves}) > 1
    rows = [["Case", "Size" if is_mixed else curves[0][0].resource, "Speed-up", "Efficiency"]]
    for curve in curves:
        for pair in curve:
            if pair.speedup and pair.efficiency:
                figures = times(pair.speedup.value), percent(pair.efficiency.value)
                size = f"{pair.resource}={pair.size}" if is_mixed else str(pair.size)
                rows.append([curve_label(curve) or pair.case.application, size, *figures])
    return Tabular("scaling", "lrrr", rows)
