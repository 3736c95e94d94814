"""A study's stored results, judged by its files as they are now."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from perfstudy.plan import crosscheck, resolving
from perfstudy.plan.manifests import manifest_of, rejudged
from perfstudy.results.collect import collect
from perfstudy.results.outcomes import Results
from perfstudy.spec import lookup
from perfstudy.spec.errors import InputError, shown, suggestion
from perfstudy.spec.fields import Selector
from perfstudy.spec.finder import Finder
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.spec.settings import only as selector_of
from perfstudy.spec.tree import Text
from perfstudy.store import manifest, migrate
from perfstudy.store.layout import Store
from perfstudy.store.manifest import Manifest


def stored(request: Request, as_run: bool = False) -> Results:
    """With `as_run`, a last run with --set gets none of the cases that the study's file itself names."""
    folder, machines = output_folder(request), machine_names(request.machines)
    manifests = [
        found if request.settings or as_run else _with_own_cases(found, request)
        for found in manifests_of(folder, request)
        if not machines or found.machine in machines
    ]
    if not manifests:
        where = f" on {' or '.join(machines)}" if machines else ""
        raise InputError(
            f"{shown(folder.parent)} holds no results of {folder.name}{where}. "
            f"Run `perfstudy run {request.study}` first, or give --results."
        )
    return collect(folder, manifests, _selector(request.only, manifests))


def narrowing(results: Results, machines: Sequence[str], only: Sequence[str]) -> Selector:
    """Return --machine and --only as one selector."""
    names, known = machine_names(machines), [found.machine for found in results.manifests]
    if names and not set(names) & set(known):
        raise InputError(
            f"{shown(results.folder.parent)} holds no results of {results.study} on {' or '.join(names)}. "
            f"{suggestion(names[0], known)}"
        )
    return ({Text("machine"): [*map(Text, names)]} if names else {}) | _selector(only, results.manifests)


def _selector(only: Sequence[str], manifests: Sequence[Manifest]) -> Selector:
    if selector := selector_of(only):
        names = {name for found in manifests for entry in found.entries for name in found.attributes(entry)}
        crosscheck.refuse_unknown("this", selector, names)
    return selector


def output_folder(request: Request) -> Path:
    """Return the study's folder under results. A name works even if the study's file is gone."""
    folder = request.results_folder / request.study
    if not lookup.is_path(request.study) and any(folder.glob("manifest.*.json")):
        return folder
    return request.results_folder / Study(request.study, request.settings).name


def machine_names(machines: Sequence[str]) -> list[str]:
    """Return the names of the machines, some of which `--machine` may give as files."""
    return [
        Finder().definition("machine", Text(name)).names[0] if lookup.is_path(name) else name
        for name in machines
    ]


def manifests_of(folder: Path, request: Request, leave_out: Container[str] = ()) -> list[Manifest]:
    paths = sorted(folder.glob("manifest.*.json"))
    wanted = [path for path in paths if path.name[len("manifest.") : -len(".json")] not in leave_out]
    return [as_judged_now(manifest.read(path), request) for path in wanted]


def in_use(results: Path, machine: str) -> list[Manifest] | None:
    """Return what each study last ran on a machine, and what its file names. None if that is not known."""
    used = []
    for folder in results.iterdir():
        if not (path := manifest.path_of(results, folder.name, machine)).is_file():
            continue
        used.append(found := manifest.read(path))
        if found.sent:  # only the machine itself can plan its steps
            return None
        if found.imported:
            continue
        own = []
        if Path(found.study_file).is_file():
            used += _planned(found, Study(found.study_file, found.settings), results)
            with suppress(InputError):  # it cannot run without --set
                own = list(_planned(found, Study(found.study_file), results)) if found.settings else []
        goes_on = any(rules.repeats or rules.search for each in own for rules in each.rules)
        if found.settings and (goes_on or not (own or found.adopted)):
            return None
        used += own
    return used


def trusted_settings(found: Manifest) -> list[str]:
    """A setting can name a file to read."""
    return [text for text in found.settings if found.is_ours or not re.search(r"/|\\|\.ya?ml", text)]


def as_judged_now(found: Manifest, request: Request) -> Manifest:
    """Apply the present metrics and checks. Without its study or machine file, a manifest keeps its own."""
    study = _study_of(found, request, [*trusted_settings(found), *request.settings])
    return rejudged(found, study) if study and _is_known(found, study) else found


def _with_own_cases(found: Manifest, request: Request) -> Manifest:
    """After a run with --set, add the stored runs of the cases that the study's file itself names."""
    if not found.settings or found.imported or found.adopted:
        return found
    try:
        study = _study_of(found, request, [])
        plain = next(_planned(found, study, request.results_folder), None) if study else None
    except InputError:  # it cannot run without --set
        return found
    if not plain:
        return found
    stored_runs = Store(request.results_folder, found.machine).hashes("runs")
    shown_runs, entries = {run for entry in found.entries for run in entry.runs}, []
    for entry in plain.entries:
        runs = list(takewhile(stored_runs.__contains__, entry.runs))
        if not shown_runs.issuperset(runs):
            entries.append(entry.model_copy(update={"runs": runs}))
    return found.joined(plain, entries)


def _study_of(found: Manifest, request: Request, settings: Sequence[str]) -> Study | None:
    if lookup.exists("study", request.study):
        return Study(request.study, settings)
    return Study(found.study_file, settings) if found.is_ours and Path(found.study_file).is_file() else None


def _is_known(found: Manifest, study: Study) -> bool:
    known = found.machine in study.machines or lookup.exists("machine", found.machine)
    return known and study.name == found.study


def _planned(found: Manifest, study: Study, results: Path) -> Iterator[Manifest]:
    if _is_known(found, study) and not study.adopts:
        resolver = resolving.resolver_for(study, found.machine, results)
        plan = resolving.make(study, found.machine, resolver)
        resolving.claim_old_attempts(plan, resolver.store, resolver.digests)
        yield manifest_of(plan).with_hashes(migrate.unsaved_former_hashes(resolver.store))
