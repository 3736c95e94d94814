"""Writing every file of a study's output folder."""

from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from perfstudy import __version__, formatting
from perfstudy.analysis import context
from perfstudy.analysis.findings import findings_of
from perfstudy.analysis.findings.usage import busy_cores
from perfstudy.analysis.statistics import sample_of
from perfstudy.analysis.study import Analysis
from perfstudy.analysis.tables import tables_of
from perfstudy.report import (
    details,
    history,
    junit,
    markup,
    matrix,
    placement,
    provenance,
    shares,
    sheets,
    stacks,
    standings,
)
from perfstudy.report.figures import figures_of
from perfstudy.results.outcomes import Results
from perfstudy.store import files

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=select_autoescape(["html", "xml"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_FORMATS = (
    "assignments",
    "counted",
    "listing",
    "margin",
    "number",
    "percent",
    "quantity",
    "shortened",
    "size",
    "times",
)
_TEMPLATES.filters |= {name: getattr(formatting, name) for name in _FORMATS} | {
    "span": lambda values, form="number": formatting.span(values, getattr(formatting, form)),
    "css": lambda fraction: f"{100 * fraction:.4g}%",
    "sample": sample_of,
    "prose": markup.html,
    "md": markup.markdown,
    "folder_of": matrix.folder_of,
    "rerun_command": matrix.rerun_command,
}


def write_all(results: Results) -> tuple[list[str], list[str]]:
    """Write the files, and return the findings and the files' names."""
    analysis = Analysis(results, partial(stacks.write, results.folder), history.trends_in(results.folder))
    folded = [stacks.name_of(profile) for profile in analysis.profiles if profile.has_stacks]
    stacks.remove_others(results.folder, folded)
    findings = findings_of(analysis)
    values = {
        "version": __version__,
        "analysis": analysis,
        "results": results,
        "description": next((entry.description for entry in results.manifests if entry.description), ""),
        "findings": findings,
        "counts": matrix.counts_of(results),
        "matrix": matrix.tables_of(analysis),
        "standings": standings.standings_of(analysis),
        "origins": [provenance.origin_of(results, manifest) for manifest in results.manifests],
        "placements": placement.maps_of(analysis),
        "figures": figures_of(analysis),
        "hotspots": list(shares.hotspot_charts(analysis)),
        "mpi": list(shares.mpi_charts(analysis)),
        "overheads": shares.overheads_of(analysis),
        "usage": [(p, busy_cores(p)) for p in analysis.profiles if p.counter("max_rss")],
        "details": details.details_of(analysis),
    }
    texts = {
        **{f"{name}.csv": sheets.as_csv(table) for name, table in tables_of(analysis).items()},
        context.FILE: context.Context.of(results).model_dump_json(indent=1),
        "junit.xml": junit.as_xml(analysis),
    }
    for name in ("summary.md", "report.html"):
        texts[name] = formatting.printable(_TEMPLATES.get_template(name).render(values))
    for name, text in texts.items():
        files.write(results.folder / name, text)
    return [finding.text for finding in findings], [*texts, *folded]
