"""Writing every file of a study's output folder."""

from functools import partial

from perfstudy import __version__
from perfstudy.analysis import context
from perfstudy.analysis.findings import findings_of
from perfstudy.analysis.study import Analysis, analyse
from perfstudy.analysis.tables import tables_of
from perfstudy.report import details, junit, matrix, provenance, shares, sheets, stacks, standings
from perfstudy.report.figures import figures_of
from perfstudy.report.rendering import render
from perfstudy.results.outcomes import Results
from perfstudy.store import files


def write_all(results: Results) -> tuple[list[str], list[str]]:
    """Returns the findings, and the names of the files."""
    analysis = analyse(results, partial(stacks.write, results.folder))
    folded = [stacks.name_of(profile) for profile in analysis.profiles if profile.has_stacks]
    stacks.remove_others(results.folder, folded)
    findings = findings_of(analysis)
    summary = {"findings": findings, **_summary(analysis)}
    texts = {
        **{f"{name}.csv": sheets.as_csv(table) for name, table in tables_of(analysis).items()},
        context.FILE: context.Context.of(results).model_dump_json(indent=1),
        "junit.xml": junit.as_xml(analysis),
        "summary.md": render("summary.md", **summary),
        "report.html": render("report.html", **summary, **_evidence(analysis)),
    }
    for name, text in texts.items():
        files.write(results.folder / name, text)
    return [finding.text for finding in findings], [*texts, *folded]


def _summary(analysis: Analysis) -> dict[str, object]:
    """What the page and the Markdown both show."""
    results = analysis.results
    return {
        "version": __version__,
        "analysis": analysis,
        "results": results,
        "description": next((entry.description for entry in results.manifests if entry.description), ""),
        "counts": matrix.counts_of(results),
        "matrix": matrix.tables_of(analysis),
        "standings": standings.standings_of(analysis),
        "references": standings.references_of(analysis),
        "origins": provenance.origins_of(results),
    }


def _evidence(analysis: Analysis) -> dict[str, object]:
    return {
        "figures": figures_of(analysis),
        "hotspots": shares.hotspot_charts(analysis),
        "mpi": shares.mpi_charts(analysis),
        "overheads": shares.overheads_of(analysis),
        "details": details.details_of(analysis),
    }
