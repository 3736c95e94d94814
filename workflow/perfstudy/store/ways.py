"""The `ssh` block by which a study was last started, for a `cancel` after its files have changed or gone.

Its `setup` can hold secrets, so it is kept in the user's cache, and not with the results.
"""

from contextlib import suppress
from pathlib import Path

from perfstudy.spec.machine import Ssh
from perfstudy.store import files
from perfstudy.store.paths import cache_folder
from perfstudy.store.project import Project


def remember(project: Project, study: str, machine: str, ssh: Ssh) -> None:
    path = _path(project, study, machine)
    with suppress(OSError):  # in a read-only home, the study's files must do
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write(path, ssh.model_dump_json(), private=True)


def last(project: Project, study: str, machine: str) -> Ssh | None:
    return files.read(Ssh, _path(project, study, machine))


def _path(project: Project, study: str, machine: str) -> Path:
    return cache_folder() / "ssh" / f"{project.token} {study} {machine}.json"
