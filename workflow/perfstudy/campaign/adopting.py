"""`run`, `plan` and `check` for a study of `logs` and `profiles`, which starts no step."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence

from perfstudy.campaign import ending
from perfstudy.campaign.ending import Share, Standing
from perfstudy.campaign.planning import refuse_unknown_readers
from perfstudy.formatting import assignments, counted, listing
from perfstudy.grouping import varying
from perfstudy.plan import crosscheck
from perfstudy.results.adoption import Adoption
from perfstudy.results.collect import collect
from perfstudy.results.judge import Judge
from perfstudy.results.loading import manifests_of
from perfstudy.spec import settings
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.store import lock, manifest
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Store
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.paths import share_with_group


def _adoptions_of(request: Request, study: Study, digests: Digests) -> list[Adoption]:
    """The files may be from anywhere, so this host's name chooses no machine."""
    machines = [*dict.fromkeys(request.machines)] or [*study.machines] or ["local"]
    found = [Adoption(study, machine, request.results_folder, digests) for machine in machines]
    experiments = (experiment for machine in machines for experiment in study.on(machine).experiments)
    refuse_unknown_readers(use.tool.reader for experiment in experiments for use in experiment.tools)
    entries = [(each.manifest, entry) for each in found for entry in each.manifest.entries]
    if not entries:
        warnings = " ".join(dict.fromkeys(text for each in found for text in each.manifest.warnings))
        message = f"{warnings or '`where` and `exclude` leave no file.'} So there is nothing to report."
        raise InputError(f"{message} A pattern is relative to the study's file.")
    names = {name for own, entry in entries for name in own.attributes(entry)}
    crosscheck.refuse_unknown("this", settings.only(request.only), names)
    owners: dict[str, str] = {}
    for each in found:
        machine = each.manifest.machine
        for run in (run for runs in each.runs for run in runs):
            if (other := owners.setdefault(run.name, machine)) != machine:
                problem = f"{run.name} would be a run on both {other} and {machine}."
                fix = "Write {machine} into the pattern, or choose one with --machine."
                raise InputError(f"{problem} {fix}", Where(study.files[0]))
    return found


def run(request: Request, study: Study, tell: Callable[[str], None]) -> int:
    """Copy what is new into the store, and end like any campaign. Return the exit code."""
    results, digests = request.results_folder, Digests(request.results_folder)
    adoptions, folder = _adoptions_of(request, study, digests), results / study.name
    own = [each.manifest for each in adoptions]
    others = manifests_of(folder, request, leave_out=[each.machine for each in own])
    share_with_group(results)
    OutputFolder(folder).claim()
    shares = [_store(each, Store(results, each.manifest.machine), tell) for each in adoptions]
    digests.save()
    manifests = sorted([*own, *others], key=lambda each: each.machine)
    judged = collect(folder, manifests, judge=Judge(saves_profiles=True))
    return ending.conclude(request, Standing(judged, shares), tell)


def _store(adoption: Adoption, store: Store, tell: Callable[[str], None]) -> Share:
    study, machine = adoption.manifest.study, adoption.manifest.machine
    with (
        lock.SharedLock(store.folder) as shared,
        lock.Lock(lock.study_folder(store.folder, study), study, machine),
    ):
        if not shared.join():
            raise lock.Busy(f"{lock.last_driver(store.folder)[0]} is at work in this store. Wait for it.")
        runs = [run for runs in adoption.runs for run in runs]
        new = [run for run in runs if not run.is_in(store)]
        tell(f"{_heading(adoption)}, {len(new):,} new or changed.")
        for run in new:
            run.add_to(store)
        manifest.write(store.folder.parents[1], adoption.manifest)
    return Share(machine, has_new_runs=bool(new))


def show(request: Request, study: Study, as_json: bool = False) -> None:
    """Print what `run` would take. This writes nothing."""
    adoptions = _adoptions_of(request, study, Digests(request.results_folder))
    for warning in dict.fromkeys(text for each in adoptions for text in each.warnings):
        print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        print(json.dumps(_totals(adoptions), indent=2))
    else:
        print("\n\n".join("\n".join(_preview(each)) for each in adoptions))


def _preview(adoption: Adoption) -> Iterator[str]:
    """Yield each case with its files, and then each file that is left out."""
    found = adoption.manifest
    yield f"{_heading(adoption)}. Nothing runs."
    names = varying(found.key_of(entry).plain.values for entry in found.entries)
    for entry, runs in zip(found.entries, adoption.runs, strict=True):
        values = found.key_of(entry).values
        label = assignments({name: values[name] for name in (*names, "tool") if name in values})
        yield f"  {label or entry.application}: {listing((run.name for run in runs), 5)}"
    if adoption.misfits:
        yield "Left out:"
        yield from (f"  {name}: {reason}" for name, reason in adoption.misfits.items())


def _totals(adoptions: Sequence[Adoption]) -> dict[str, object]:
    """Return the answer of `plan --json`. All runs were made already."""
    runs = {"new": 0, "done": sum(len(runs) for each in adoptions for runs in each.runs)}
    costs = dict.fromkeys(["allocations", "node_hours", "expected_node_hours"], 0)
    return {"builds": {"new": 0, "done": 0}, "runs": runs, **costs}


def _heading(adoption: Adoption) -> str:
    found = adoption.manifest
    cases = {found.key_of(entry).plain for entry in found.entries}
    runs = counted(sum(map(len, adoption.runs)), "run")
    return f"{found.study} on {found.machine}: the files of {runs} in {counted(len(cases), 'case')}"
