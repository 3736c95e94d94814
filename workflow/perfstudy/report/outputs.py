"""Writing every file of a study's output folder."""

from jinja2 import pass_context, select_autoescape

from perfstudy import __version__, formatting
from perfstudy.analysis import context
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import findings_of, trust
from perfstudy.analysis.tables import tables_of
from perfstudy.report import (
    change_table,
    core_maps,
    details,
    diagnosis,
    differences,
    findings_file,
    history,
    junit,
    markup,
    matrix,
    paper,
    provenance,
    shares,
    sheets,
    stacks,
    standings,
    usage_table,
    wording,
)
from perfstudy.report.figures import MOST_FILES, Charts, figures_of, for_paper
from perfstudy.report.options import Options
from perfstudy.results.numbers import at_text
from perfstudy.results.outcomes import Results
from perfstudy.spec.errors import start_folder
from perfstudy.spec.selector import described
from perfstudy.store.ownership import OutputFolder
from perfstudy.templating import templates_beside

_TEMPLATES = templates_beside(__file__, autoescape=select_autoescape(["html", "xml"]))
_TEMPLATES.filters |= wording.FORMATS | {
    "repeats_needed": trust.repeats_needed,
    "log_link": matrix.log_link,
    "log_scale": standings.log_scale,
    "css": lambda fraction: f"{100 * fraction:.4g}%",
    "medians": change_table.medians,
    "verdict": change_table.report_words,
    "verdict_word": change_table.verdict_word,
    "prose": markup.html,
    "md": markup.markdown,
    "unquoted": markup.unquoted,
    "at_text": at_text,
    "packed": markup.packed,
    "key_lines": lambda texts: formatting.key_lines(*texts),
    "function": pass_context(lambda page, name: formatting.code(page["analysis"].labels.function(name))),
    "statuses_of": matrix.statuses_of,
    "folder_of": matrix.folder_of,
    "rerun_command": matrix.rerun_command,
}


def write_all(results: Results, options: Options) -> tuple[list[str], list[str]]:
    """Write the files, and return the findings and the files' names."""
    output = OutputFolder(results.folder)
    output.claim()
    whole = analysis = Analysis(results, history.readable_trends(results.folder))
    findings = shown = findings_of(whole)
    if options.only:
        analysis = Analysis(results.narrowed(options.only), whole=whole, narrowed_to=described(options.only))
        shown = findings_of(analysis)
    lines, (values, charts) = [*wording.lines_of(shown)], _page_of(analysis)
    said: list[str] = [text for _, text in lines]
    values |= {"findings": lines, "narrowed_to": analysis.narrowed_to, "all_cases": len(whole.cases)}
    texts = {
        **{f"{name}.csv": sheets.as_csv(table) for name, table in tables_of(whole).items()},
        context.FILE: context.Context.of(results).model_dump_json(indent=1),
        findings_file.FILE: findings_file.as_json(findings),
        "junit.xml": junit.as_xml(whole),
    }
    for name in ("summary.md", "report.html"):
        texts[name] = formatting.printable(_TEMPLATES.get_template(name).render(values))
    if output.changes("summary.csv", texts["summary.csv"].encode(errors="surrogateescape")):
        said += _outdated_exports(output, options)
    for name, text in texts.items():
        output.write(name, text.encode(errors="surrogateescape"))
    written = [*texts, *stacks.write_all(output, whole.profiles)]
    if options.figures:
        files, left_out = for_paper(analysis, charts, options.figures)
        written += paper.replace_folder(output, "figures", files)
        if left_out:
            more = formatting.counted(left_out, "more figure")
            said.append(
                f"figures/ has {MOST_FILES} of a kind, and lacks {more}. --only NAME=VALUE chooses others."
            )
    if options.latex:
        written += paper.replace_folder(output, "tables", paper.latex_tables(analysis))
    output.tidy()
    return said, written


def _outdated_exports(output: OutputFolder, options: Options) -> list[str]:
    """A paper may use them, so they are never replaced unasked."""
    exports = (("figures", "--figures FORMAT", options.figures), ("tables", "--latex", options.latex))
    return [
        f"{folder}/ still shows the earlier results. `perfstudy report` with {option} renews it."
        for folder, option, is_renewed in exports
        if output.names(folder) and not is_renewed
    ]


def _page_of(analysis: Analysis) -> tuple[dict[str, object], Charts]:
    """Return what the templates show, and the charts among it."""
    results = analysis.results
    placements, unmapped = core_maps.maps_of(analysis)
    hotspots, mpi = [*shares.hotspot_charts(analysis)], [*shares.mpi_charts(analysis)]
    charts = Charts(
        [*hotspots, *mpi],
        shares.overheads_of(analysis),
        [*diagnosis.losses_of(analysis)],
        [*details.details_of(analysis)],
        placements,
    )
    values = {
        "version": __version__,
        "analysis": analysis,
        "results": results,
        "start_folder": start_folder(),
        "description": next((entry.description for entry in results.manifests if entry.description), ""),
        "references": [(case, check) for case in analysis.cases for check in case.checks],
        "counts": matrix.counts_of(results),
        "matrix": [*matrix.tables_of(analysis)],
        "standings": standings.standings_of(analysis, of_merit=True),
        "other_standings": standings.standings_of(analysis, of_merit=False),
        "noisy": trust.noisy_cases(analysis),
        "origins": [provenance.origin_of(results, manifest) for manifest in results.manifests],
        "placements": placements,
        "unmapped": unmapped,
        "figures": figures_of(analysis, charts),
        "losses": charts.losses,
        "loops": diagnosis.loops_of(analysis),
        "hotspots": hotspots,
        "mpi": mpi,
        "overheads": charts.overheads,
        "usage": usage_table.usage_of(analysis),
        "details": charts.details,
        "differences": list(differences.differences_of(analysis)),
    }
    return values, charts
