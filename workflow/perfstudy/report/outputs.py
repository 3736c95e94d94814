"""Writing every file of a study's output folder."""

from functools import partial

from perfstudy.analysis.results import Results
from perfstudy.analysis.study import analyse
from perfstudy.analysis.tables import tables_of
from perfstudy.report import sheets, stacks
from perfstudy.store import files


def write_all(results: Results) -> tuple[list[str], list[str]]:
    """Returns the findings, and the names of the files."""
    analysis = analyse(results, partial(stacks.write, results.folder))
    folded = [stacks.name_of(profile) for profile in analysis.profiles if profile.has_stacks]
    stacks.remove_others(results.folder, folded)
    tables = tables_of(analysis)
    texts = {f"{name}.csv": sheets.as_csv(table) for name, table in tables.items()}
    texts["report.html"] = tables["summary"].to_html()
    for name, text in texts.items():
        files.write(results.folder / name, text)
    passed = sum(run.status == "passed" for run in results.runs)
    return [f"{passed} of {len(results.runs)} runs passed."], [*texts, *folded]
