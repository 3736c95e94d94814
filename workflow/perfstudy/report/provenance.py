"""Where and with what the results were made."""

from collections.abc import Iterable
from dataclasses import dataclass

from perfstudy.analysis.tables import timestamp
from perfstudy.results.outcomes import BuildResult, Results
from perfstudy.spec.names import PLAIN
from perfstudy.store.manifest import Manifest


@dataclass(frozen=True)
class Origin:
    """One machine's part of a study."""

    manifest: Manifest
    attributes: dict[str, list[str]]  # by key of the records
    modules: dict[tuple[str, ...], list[str]]  # each set, with the toolchains and tools that loaded it
    builds: list[BuildResult]
    period: list[str]  # when the first run started and the last one ended
    node_hours: float


def origins_of(results: Results) -> list[Origin]:
    return [_origin(results, manifest) for manifest in results.manifests]


def _origin(results: Results, manifest: Manifest) -> Origin:
    own = (run for run in results.runs if run.manifest is manifest)
    made = [(run.entry, run.outcome.attempt.record) for run in own if run.outcome.attempt]
    builds = [build for build in results.builds if build.machine == manifest.machine]
    records = [record for _, record in made]
    attributes = {
        key: _distinct(record[key] for record in records)
        for key in ("cpu", "gpu", "host", "job_id", "compiler", "commit")
    }
    users: dict[tuple[str, ...], dict[str, None]] = {}
    for series, record in made:
        if record["modules"]:
            user = f"{series.application} with {series.variables['toolchain']}"
            users.setdefault(tuple(record.modules), {})[
                user + f" under {series.tool}" * (series.tool != PLAIN)
            ] = None
    moments = [moment for record in records for key in ("started", "ended") if (moment := record.number(key))]
    period = [timestamp(pick(moments))[:16].replace("T", " ") for pick in (min, max) if moments]
    seconds = sum((record.seconds or 0) * int(series.variables["nodes"]) for series, record in made)
    modules = {loaded: list(names) for loaded, names in users.items()}
    return Origin(manifest, attributes, modules, builds, _distinct(period), seconds / 3600)


def _distinct(values: Iterable[str]) -> list[str]:
    return [value for value in dict.fromkeys(values) if value]
