"""Making one machine's part ready to run: checks, manifest and scripts. The caller holds its lock."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from perfstudy.campaign import environments
from perfstudy.campaign.part import Part
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import with_supports
from perfstudy.plan.steps import Build, Run
from perfstudy.plan.work import Job, finished_folder
from perfstudy.preflight.check import Findings, check
from perfstudy.preflight.verdicts import Remark
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import Place, Writer
from perfstudy.spec.errors import InputError
from perfstudy.store import manifest
from perfstudy.store.layout import Store
from perfstudy.store.manifest import Series


def prepare(part: Part, tell: Callable[[str], None]) -> list[Job]:
    """The jobs that may start, each with its script in place."""
    runs = part.missing(idle=True)
    place = Place(part.plan.machine, Library.under(part.store().folder / "lib"))
    findings = _checked(runs, part.store(), place, tell) if runs else Findings()
    for warning in dict.fromkeys(warning for warnings in findings.warnings.values() for warning in warnings):
        tell(f"Warning: {warning}")
    _write_manifest(part, findings)
    work = part.work(run for run in runs if run.digest not in findings.holds)
    writer = Writer(place, work.folders, findings.launch_tests)
    for job in work.jobs:
        writer.write(job)
    part.digests.save()
    return work.jobs


def check_everything(part: Part, tell: Callable[[str], None]) -> Findings:
    """As if nothing had run yet. It needs no lock, and leaves the store alone."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
        place = Place(part.plan.machine, Library.under(Path(scratch)))
        return _checked(part.selected, Store(Path(scratch), part.name), place, tell)


def _checked(runs: list[Run], store: Store, place: Place, tell: Callable[[str], None]) -> Findings:
    place.library.write()
    holds = environments.create(runs, store, place, tell)
    usable = [run for run in runs if run.digest not in holds and not run.setting.misfit]
    builds = (step for step in with_supports(usable) if isinstance(step, Build))
    unmade = [build for build in builds if not finished_folder(store, build)]
    findings = check(usable, unmade, place, keep=place.library.harness.parent)
    findings.holds |= holds
    for run in runs:
        if run.digest in holds or run.setting.misfit:
            findings.remark(run, [Remark("error", run.setting.misfit or holds[run.digest].reason)])
    return findings


def _write_manifest(part: Part, findings: Findings) -> None:
    """What earlier checks found stands for the runs that were not checked this time."""
    holds, warnings = dict(findings.holds), dict(findings.warnings)
    selected = {run.digest for run in part.selected}
    for series in _earlier_series(part):
        if not any(run in findings.warnings or run in findings.holds for run in series.runs):
            warnings[series.runs[0]] = series.warnings
        if series.hold and series.runs[0] not in selected:
            holds[series.runs[0]] = series.hold
    manifest.write(part.results, manifest_of(part.plan, holds, warnings))


def _earlier_series(part: Part) -> list[Series]:
    with suppress(FileNotFoundError, InputError):  # a damaged manifest is about to be replaced
        return manifest.read(manifest.path_of(part.results, part.plan.study.name, part.name)).series
    return []
