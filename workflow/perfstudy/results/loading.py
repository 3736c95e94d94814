"""A study's stored results, judged by its files as they are now."""

from collections.abc import Container, Sequence
from pathlib import Path

from perfstudy.plan import review
from perfstudy.plan.manifests import rejudged
from perfstudy.results.collect import collect
from perfstudy.results.outcomes import Results
from perfstudy.spec import lookup
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.spec.settings import only as selector_of
from perfstudy.spec.tree import Text
from perfstudy.store import manifest
from perfstudy.store.manifest import Manifest


def stored(
    study: str, machines: Sequence[str], results: Path, settings: Sequence[str], only: Sequence[str]
) -> Results:
    request = Request(study, machines, results, settings, only)
    folder, machines = output_folder(request), machine_names(machines)
    manifests = [
        found for found in manifests_of(folder, request) if not machines or found.machine in machines
    ]
    if not manifests:
        where = f" on {' or '.join(machines)}" if machines else ""
        raise InputError(
            f"{shown(folder.parent)} holds no results of {folder.name}{where}. "
            f"Run `perfstudy run {study}` first, or give --results."
        )
    selector = selector_of(only)
    names = {name for found in manifests for entry in found.entries for name in found.attributes(entry)}
    review.refuse_unknown("this", selector, names)
    return collect(folder, manifests, selector)


def output_folder(request: Request) -> Path:
    """Return the study's folder under results. A name works even if the study's file is gone."""
    folder = request.results_folder / request.study
    if not lookup.is_path(request.study) and any(folder.glob("manifest.*.json")):
        return folder
    return request.results_folder / Study(request.study, request.settings).name


def machine_names(machines: Sequence[str]) -> list[str]:
    """Return the names of the machines, some of which `--machine` may give as files."""
    return [
        lookup.definition("machine", Text(name)).names[0] if lookup.is_path(name) else name
        for name in machines
    ]


def manifests_of(folder: Path, request: Request, leave_out: Container[str] = ()) -> list[Manifest]:
    paths = sorted(folder.glob("manifest.*.json"))
    wanted = [path for path in paths if path.name[len("manifest.") : -len(".json")] not in leave_out]
    return [_as_judged_now(manifest.read(path), request) for path in wanted]


def _as_judged_now(found: Manifest, request: Request) -> Manifest:
    """Apply the present metrics and checks. Without its study or machine file, a manifest keeps its own."""
    named = lookup.exists("study", request.study)
    if not named and not Path(found.study_file).is_file():
        return found
    study = Study(request.study if named else found.study_file, [*found.settings, *request.settings])
    known = found.machine in study.machines or lookup.exists("machine", found.machine)
    return rejudged(found, study) if known and study.name == found.study else found
