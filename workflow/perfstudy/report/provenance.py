"""Where and with what the results were made."""

from collections.abc import Iterable

from perfstudy.analysis.tables import timestamp
from perfstudy.grouping import gathered
from perfstudy.results.outcomes import Results
from perfstudy.spec.names import PLAIN
from perfstudy.store.conditions import NODE
from perfstudy.store.manifest import CaseEntry, Manifest
from perfstudy.store.variables import REPLACED

_KEYS = (*NODE, "host", "job_id", "compiler", "mpi", "commit", "container")  # of the records


def origin_of(results: Results, manifest: Manifest) -> dict[str, object]:
    """Sum up the records of one machine."""
    own = (run for run in results.runs if run.manifest is manifest)
    made = [(run.entry, run.outcome.attempt.record) for run in own if run.outcome.attempt]
    users = gathered((tuple(record.modules), _user(entry)) for entry, record in made if record["modules"])
    moments = sorted(filter(None, (record.number(key) for _, record in made for key in ("started", "ended"))))
    seconds = sum((record.seconds or 0) * int(entry.variables["nodes"]) for entry, record in made)
    return {
        **{key: _distinct(record[key] for _, record in made) for key in _KEYS},
        "env": _distinct(
            f"{key.removeprefix('env.')}={value}"
            for _, record in made
            for key, value in record.notes.items()
            if key.startswith("env.") and value != REPLACED
        ),
        "manifest": manifest,
        "modules": {modules: _distinct(own) for modules, own in users.items()},
        "builds": [build for build in results.builds if build.key.machine == manifest.machine],
        "period": _distinct(timestamp(end)[:16].replace("T", " ") for end in moments[:1] + moments[-1:]),
        "node_hours": seconds / 3600,
    }


def _user(entry: CaseEntry) -> str:
    tool = "" if entry.tool == PLAIN else f" under {entry.tool}"
    return f"{entry.application} with {entry.variables['toolchain']}{tool}"


def _distinct(values: Iterable[str]) -> list[str]:
    return [value for value in dict.fromkeys(values) if value]
