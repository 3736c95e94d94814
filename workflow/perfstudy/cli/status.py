"""`perfstudy status`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName

if TYPE_CHECKING:
    from perfstudy.batch.control import LiveJobs
    from perfstudy.results.outcomes import RunResult

_SHOWN = 20


def status(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
) -> None:
    """Count the runs by status, list live jobs, and show each failure's cause."""
    from perfstudy import exits
    from perfstudy.analysis.references import reference_checks
    from perfstudy.analysis.success import passed_so_far
    from perfstudy.batch.control import live_jobs
    from perfstudy.report import terminal
    from perfstudy.results.loading import output_folder, stored, ways_to
    from perfstudy.spec.request import Request

    request = Request(study, machines or (), results, settings or ())
    folder = output_folder(Request(study, results=results))
    remote, code = dict[str, "LiveJobs"](), exits.PASSED
    if ways := ways_to(request, folder):
        from perfstudy.remote import commands

        remote, code = commands.refresh(request, folder.name, ways)
    if not any(folder.glob("manifest.*.json")):
        print(
            f"{folder.name} has not been run into {results}. `perfstudy plan {study}` shows what it would do."
        )
        raise typer.Exit(code)
    found = stored(study, machines or (), results, settings or (), only or ())
    for manifest in found.manifests:
        runs = [run for run in found.runs if run.manifest is manifest]
        print(f"{found.study} on {manifest.machine}: {terminal.tally(runs)}")
        if manifest.sent and manifest.machine not in remote:
            print("That is as it stood when it was last reached.")
        if manifest.sent and not manifest.sent.is_current and runs:
            print("These are of an earlier state of the study.")
        store = found.folder.parent / "store" / manifest.machine
        _show_live(remote.get(manifest.machine) or live_jobs(store, found.study))
        for missed in (each for each in reference_checks(runs) if not each.met):
            figures = f"{missed.name} is {missed.median:.4g}, and the reference {missed.reference.value:g}"
            print(f"\nreference missed: {_case(missed.run)}\n  {figures}")
        _show_troubles([run for run in runs if run.status not in ("passed", "pending")])
    raise typer.Exit(max(code, exits.PASSED if passed_so_far(found.runs) else exits.NOT_PASSED))


def _show_live(live: "LiveJobs") -> None:
    from perfstudy.formatting import table

    if live.is_driven:
        print("A driver is running it now.")
    if live.silence:
        print(f"The scheduler does not answer: {live.silence}")
    if live.rows:
        print(f"\n{table(['job', 'steps', 'state', 'reason'], live.rows, right=['steps'])}")


def _show_troubles(runs: Sequence["RunResult"]) -> None:
    from perfstudy.spec.errors import shown

    # Repeats that end alike, and runs that one step blocks, are shown once.
    alike: dict[object, list[RunResult]] = {}
    for run in sorted(runs, key=lambda run: run.acceptable):
        subject = None if run.status in ("blocked", "skipped") else id(run.entry)
        alike.setdefault((run.status, run.outcome.reason, run.expected, subject), []).append(run)
    for first, *others in [*alike.values()][:_SHOWN]:
        more = f" (and {len(others)} more alike)" if others else ""
        print(f"\n{first.status}{' as expected' if first.expected else ''}: {_case(first)}{more}")
        print(f"  {first.outcome.reason}")
        if not first.acceptable:
            for line in first.outcome.log_tail(8):
                print(f"  | {line}")
        if first.outcome.cause:
            print(f"  {shown(first.outcome.cause.folder)}")
    if len(alike) > _SHOWN:
        print(f"\n{len(alike) - _SHOWN} more are in the report. --only NAME=VALUE narrows this list.")


def _case(run: "RunResult") -> str:
    from perfstudy.plan.steps import words

    usual = {"threads": "1", "gpus": "0", "nodes": "1"}
    variables = {**run.entry.variables, **run.entry.tool_variables}
    named = words(variables, (name for name, value in variables.items() if usual.get(name) != value))
    return f"{run.entry.application}{named}{'' if run.plain else f' under {run.entry.tool}'}"
