"""Which machines of a study `status` and `cancel` must reach through ssh."""

from contextlib import suppress
from pathlib import Path

from perfstudy.results.loading import machine_names
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Ssh
from perfstudy.spec.request import Request
from perfstudy.store import ways as stored_ways
from perfstudy.store.project import Project


def ways_to(request: Request, folder: Path) -> dict[str, Ssh]:
    """Return the way to each chosen machine that ssh leads to, and to the folder of its last run."""
    ways, wanted = dict[str, Ssh | None](), machine_names(request.machines)
    with suppress(InputError):  # a study that is gone or half edited can still be cancelled
        study = Study(request.study, request.settings)
        for machine in request.split(study)[1]:
            ways[str(study.machine(machine)[0].names[0])] = study.ssh_to(machine)
    project = Project.of(request.results_folder)
    for path in folder.glob("manifest.*.json"):
        machine = path.name.removeprefix("manifest.").removesuffix(".json")
        last, now = stored_ways.last(project, folder.name, machine), ways.get(machine)
        if last and not (now and now.folder == last.folder):
            ways[machine] = last
    return {name: ssh for name, ssh in sorted(ways.items()) if ssh and (not wanted or name in wanted)}
