"""Writing every file of a study's output folder."""

from functools import partial

from jinja2 import select_autoescape

from perfstudy import __version__, formatting
from perfstudy.analysis import context
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import findings_of, trust
from perfstudy.analysis.findings.usage import busy_cores
from perfstudy.analysis.statistics import sample_of
from perfstudy.analysis.tables import tables_of
from perfstudy.report import (
    details,
    history,
    junit,
    markup,
    matrix,
    paper,
    placement,
    provenance,
    shares,
    sheets,
    stacks,
    standings,
)
from perfstudy.report.figures import figures_of, for_paper
from perfstudy.report.options import Options
from perfstudy.results.outcomes import Results
from perfstudy.spec.selector import described
from perfstudy.store.ownership import OutputFolder
from perfstudy.templating import templates_beside

_TEMPLATES = templates_beside(__file__, autoescape=select_autoescape(["html", "xml"]))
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
    "span": lambda values, form="number", *more: formatting.span(
        values, lambda value: getattr(formatting, form)(value, *more)
    ),
    "loads": trust.loads,
    "repeats_needed": trust.repeats_needed,
    "log_link": matrix.log_link,
    "log_scale": standings.log_scale,
    "css": lambda fraction: f"{100 * fraction:.4g}%",
    "sample": sample_of,
    "prose": markup.html,
    "md": markup.markdown,
    "folder_of": matrix.folder_of,
    "rerun_command": matrix.rerun_command,
}


def write_all(results: Results, options: Options) -> tuple[list[str], list[str]]:
    """Write the files, and return the findings and the files' names."""
    output = OutputFolder(results.folder)
    output.claim()
    whole = analysis = Analysis(
        results, partial(stacks.write, output), history.readable_trends(results.folder)
    )
    folded = [stacks.name_of(profile) for profile in whole.profiles if profile.has_stacks]
    for name in output.names(stacks.FOLDER).difference(folded):
        output.remove(name)
    if options.only:
        analysis = Analysis(results.narrowed(options.only))
    findings, values = findings_of(analysis), _page_of(analysis)
    values |= {"findings": findings, "narrowed_to": described(options.only), "all_cases": len(whole.cases)}
    texts = {
        **{f"{name}.csv": sheets.as_csv(table) for name, table in tables_of(whole).items()},
        context.FILE: context.Context.of(results).model_dump_json(indent=1),
        "junit.xml": junit.as_xml(whole),
    }
    for name in ("summary.md", "report.html"):
        texts[name] = formatting.printable(_TEMPLATES.get_template(name).render(values))
    for name, text in texts.items():
        output.write(name, text.encode(errors="surrogateescape"))
    written = [*texts, *folded]
    if options.figures:
        written += paper.replace_folder(output, "figures", for_paper(analysis, options.figures))
    if options.latex:
        written += paper.replace_folder(output, "tables", paper.latex_tables(analysis))
    output.tidy()
    return [finding.text for finding in findings], written


def _page_of(analysis: Analysis) -> dict[str, object]:
    results = analysis.results
    return {
        "version": __version__,
        "analysis": analysis,
        "results": results,
        "description": next((entry.description for entry in results.manifests if entry.description), ""),
        "counts": matrix.counts_of(results),
        "matrix": matrix.tables_of(analysis),
        "standings": standings.standings_of(analysis, analysis.rankings),
        "other_standings": standings.standings_of(analysis, analysis.other_rankings),
        "noisy": standings.noisy_cases(analysis),
        "origins": [provenance.origin_of(results, manifest) for manifest in results.manifests],
        "placements": placement.maps_of(analysis),
        "figures": figures_of(analysis),
        "hotspots": list(shares.hotspot_charts(analysis)),
        "mpi": list(shares.mpi_charts(analysis)),
        "overheads": shares.overheads_of(analysis),
        "usage": [(p, busy_cores(p)) for p in analysis.profiles if p.counter("max_rss")],
        "details": details.details_of(analysis),
        "differences": details.differences_of(analysis),
    }
