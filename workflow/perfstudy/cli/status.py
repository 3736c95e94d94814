"""`perfstudy status`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import typer

from perfstudy.cli.parameters import AsJson, on_a_study

if TYPE_CHECKING:
    from perfstudy.batch.live import Live
    from perfstudy.results.outcomes import Results, RunResult
    from perfstudy.spec.request import Request

_SHOWN = 20


@on_a_study
def status(request: "Request", as_json: AsJson = False) -> None:
    """Count the runs by status, show what is running and what it costs, and give each failure's cause."""
    from perfstudy import exits
    from perfstudy.analysis.success import passed_so_far
    from perfstudy.batch import live
    from perfstudy.remote.routes import ways_to
    from perfstudy.results.loading import machine_names, output_folder, stored
    from perfstudy.store import lock

    folder = output_folder(request)
    doing, code = dict[str, "Live"](), exits.PASSED
    if ways := ways_to(request, folder):
        from perfstudy.remote import commands

        doing, code = commands.refresh(request, folder.name, ways)
    found = None
    if any(folder.glob("manifest.*.json")):
        found = stored(request)
    names = {manifest.machine for manifest in found.manifests if not manifest.sent} if found else set()
    wanted = machine_names(request.machines)
    for store in folder.parent.glob("store/*/"):  # a first campaign has no manifest while it waits or checks
        if store.name in names or (
            lock.is_driven(store, folder.name) and (not wanted or store.name in wanted)
        ):
            doing[store.name] = live.of_study(store, folder.name)
    if as_json:
        _print_json(found, doing)
    elif found or doing:
        _show(folder.name, found, doing)
    else:
        print(
            f"{folder.name} has not been run into {request.results}. "
            f"`perfstudy plan {request.study}` shows what it would do."
        )
    raise typer.Exit(max(code, exits.PASSED if not found or passed_so_far(found.runs) else exits.NOT_PASSED))


def _print_json(found: "Results | None", doing: Mapping[str, "Live"]) -> None:
    from perfstudy.store.spending import Outlook

    outlook = Outlook.of_all(each.outlook for each in doing.values())
    answer = {
        "running": [each.model_dump() for each in outlook.running],
        "node_hours": {"spent": outlook.spent, "expected": outlook.expected},
        "runs": Counter(run.status for run in found.runs) if found else {},
    }
    print(json.dumps(answer, indent=2))


def _show(study: str, found: "Results | None", doing: Mapping[str, "Live"]) -> None:
    from perfstudy.analysis.references import reference_checks
    from perfstudy.report import terminal

    manifests, all_runs = (found.manifests, found.runs) if found else ((), ())
    for manifest in manifests:
        runs = [run for run in all_runs if run.manifest is manifest]
        print(f"{study} on {manifest.machine}: {terminal.tally(runs)}")
        if manifest.sent and manifest.machine not in doing:
            print("That is as it stood when it was last reached.")
        if manifest.sent and not manifest.sent.is_current and runs:
            print("These are of an earlier state of the study.")
        if manifest.machine in doing:
            _show_live(doing[manifest.machine])
        for missed in (each for each in reference_checks(runs) if not each.met):
            figures = f"{missed.name} is {missed.median:.4g}, and the reference {missed.reference.value:g}"
            print(f"\nreference missed: {_case(missed.run)}\n  {figures}")
        _show_troubles([run for run in runs if run.status not in ("passed", "pending")])
    for machine in sorted(doing.keys() - {manifest.machine for manifest in manifests}):
        print(f"{study} on {machine}: no run has started yet")
        _show_live(doing[machine])


def _show_live(live: "Live") -> None:
    from perfstudy.formatting import table

    if live.is_driven:
        print("A driver is running it now.")
    for line in live.outlook.lines():
        print(line)
    if live.silence:
        print(f"The scheduler does not answer: {live.silence}")
    if live.jobs:
        print(f"\n{table(['job', 'steps', 'state', 'reason'], live.jobs, right=['steps'])}")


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
