"""The expanded plan of a study on one machine. With the store, it is all that a report needs."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.judging import Rules
from perfstudy.spec.machine import Node
from perfstudy.store import files
from perfstudy.store.layout import FORMAT, Kind


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Hold(_Part):
    """Why something was not started: a failed check, a conflict, or a case too large for the machine."""

    status: Literal["blocked", "skipped"]
    reason: str


class Support(_Part):
    """A step that runs rest on: an environment, a source or a build."""

    kind: Kind
    label: str
    needs: list[str] = []
    application: str = ""
    variables: dict[str, str] = {}
    tool: str = "none"
    hold: Hold | None = None


class Series(_Part):
    """The runs of one case under one tool, or its plain repeats."""

    application: str
    variables: dict[str, str]  # of the case
    tool: str
    tool_variables: dict[str, str] = {}
    rules: int  # an index into the manifest's rules
    needs: list[str]
    runs: list[str]  # hashes, by repeat
    hold: Hold | None = None
    warnings: list[str] = []  # of the checks that came before its runs


class ToolNotes(_Part):
    reader: str
    view: str


class Manifest(_Part):
    format: int = FORMAT
    study: str
    description: str = ""
    study_file: str  # where it was when the run started
    study_text: str
    settings: list[str] = []  # the --set options
    machine: str
    node: Node  # with `cpu` and `cpu_model` filled in from the host where the file left them out
    rules: list[Rules]
    tools: dict[str, ToolNotes] = {}
    supports: dict[str, Support] = {}  # by hash
    series: list[Series]
    warnings: list[str] = []  # the study's own, and those of all series

    def facts(self, series: Series) -> dict[str, str]:
        """All that a selector may name."""
        place = {"machine": self.machine, "cpu": self.node.cpu, "cpu_model": self.node.cpu_model}
        what = {"application": series.application, "tool": series.tool}
        return {**place, **what, **series.variables, **series.tool_variables}


def path_of(results: Path, study: str, machine: str) -> Path:
    return results / study / f"manifest.{machine}.json"


def write(results: Path, manifest: Manifest) -> None:
    path = path_of(results, manifest.study, manifest.machine)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write(
        path, manifest.model_dump_json(exclude_defaults=True)[:-1] + f',"format":{manifest.format}}}\n'
    )


def read(path: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except ValidationError:
        message = (
            "the manifest is damaged, or from a newer perfstudy. Run the study again: finished runs are kept."
        )
        raise InputError(message, Where(path)) from None
    if manifest.format > FORMAT:
        raise InputError(
            f"the manifest has the newer format {manifest.format}. Upgrade perfstudy.", Where(path)
        )
    return manifest


def read_all(folder: Path) -> list[Manifest]:
    """The manifest of each machine in a study's output folder."""
    return [read(path) for path in sorted(folder.glob("manifest.*.json"))]
