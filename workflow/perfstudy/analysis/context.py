"""What `compare` needs beside the tables. It is saved with them, so a copy of the folder is enough."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from perfstudy.formatting import listing
from perfstudy.results.matching import settings_of
from perfstudy.results.outcomes import Results
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.rules import MetricNotes
from perfstudy.store import variables

FILE = "context.json"
_CONDITIONS = ("cpu", "gpu", "compiler", "commit", "modules", "concurrent", "container")
_IF_KNOWN = ("gpu_driver", "kernel", "governor", "mpi", "conda", "env")  # compared if both sides have them


class Difference(NamedTuple):
    """A variable or a condition, with the values that only one side has."""

    name: str
    old: str
    new: str


def differing_settings(old: Sequence[CaseKey], new: Sequence[CaseKey]) -> Iterator[Difference]:
    """Yield the variables that are being compared, since each side has its own one value."""
    for name in settings_of(old, new):
        then, now = (listing({case.values.get(name, "") for case in side} - {""}) for side in (old, new))
        if then != now:
            yield Difference(name, then, now)


class Context(BaseModel, extra="allow"):
    metrics: dict[str, list[MetricNotes]] = {}  # by application, in its order
    conditions: dict[str, list[str]]  # all values of each key in the runs' records
    period: list[float] = []  # when the first and the last run started

    @classmethod
    def of(cls, results: Results) -> "Context":
        metrics: dict[str, dict[str, MetricNotes]] = {}
        for rules in {id(run.rules): run.rules for run in results.runs}.values():
            metrics.setdefault(rules.application, {}).update({str(n): rules.notes(n) for n in rules.metrics})
        records = [run.outcome.record for run in results.runs]
        known = [*_CONDITIONS, *(key for key in _IF_KNOWN if any(record[key] for record in records))]
        conditions = {key: {record[key] for record in records} for key in known}
        for key in {"modules", "conda"}.intersection(known):
            conditions[key] = {name for names in conditions[key] for name in names.split(":")}
        if "env" in known:
            notes = (note for record in records for note in record.notes.items())
            conditions["env"] = {f"{key[4:]}={value}" for key, value in notes if key.startswith("env.")}
        starts = sorted(run.started for run in results.runs if run.pooled)
        return cls(
            metrics={application: list(own.values()) for application, own in metrics.items()},
            period=starts[:1] + starts[-1:],
            conditions={key: sorted(values - {""}) for key, values in conditions.items()},
        )

    @classmethod
    def read(cls, folder: Path) -> "Context":
        try:
            context = cls.model_validate_json((folder / FILE).read_bytes())
        except (FileNotFoundError, ValidationError):
            message = "the file is missing or damaged; `perfstudy report` writes it again."
            raise InputError(message, Where(folder.absolute() / FILE)) from None
        if "env" in context.conditions:
            pairs = (text.partition("=") for text in context.conditions["env"])
            public = [f"{name}={variables.public(name, value)}" for name, _, value in pairs]
            context.conditions["env"] = public
        return context

    def differences(self, other: "Context") -> Iterator[Difference]:
        known = (key for key in _IF_KNOWN if key in self.conditions and key in other.conditions)
        for key in (*_CONDITIONS, *known):
            old, new = (set(side.conditions.get(key, ())) for side in (self, other))
            if key == "env":
                old, new = _comparable(old, new), _comparable(new, old)
            if old != new:
                yield Difference(key, listing(sorted(old - new), 20), listing(sorted(new - old), 20))


def _comparable(own: set[str], others: set[str]) -> set[str]:
    """Leave out each NAME=VALUE that is hidden on both sides, under different keys."""
    theirs = {name: value for name, _, value in (text.partition("=") for text in others)}
    pairs = (text.partition("=") for text in own)
    return {
        f"{name}={value}"
        for name, _, value in pairs
        if variables.can_be_compared(value, theirs.get(name, ""))
    }
