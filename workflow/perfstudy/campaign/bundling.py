"""Proves that a study as it stands made its stored results. A bundle must never pair them otherwise."""

from dataclasses import replace
from pathlib import Path

from perfstudy.campaign.planning import Planning
from perfstudy.inputs.pins import CommitLists
from perfstudy.preflight import outdated
from perfstudy.results import transfer
from perfstudy.results.loading import stored, trusted_settings
from perfstudy.sharing.bundler import Bundler, stored_fetch
from perfstudy.sharing.prefetch import Prefetcher
from perfstudy.sharing.sending import parcel_for
from perfstudy.sharing.survey import Survey, survey_of
from perfstudy.spec import lookup
from perfstudy.spec.errors import InputError
from perfstudy.spec.request import Request
from perfstudy.store import migrate
from perfstudy.store.digests import Digests
from perfstudy.store.manifest import Manifest


def bundler_for(request: Request) -> Bundler:
    root = request.results_folder
    results = stored(request, as_run=True)
    ran = {run.manifest.machine for run in transfer.ended(results)}
    if not ran:
        raise InputError(f"{results.study} has no finished run to bundle. Run it first.")
    results = replace(results, manifests=tuple(each for each in results.manifests if each.machine in ran))
    digests, surveys, notes = Digests(root), [], []
    for found in results.manifests:
        asked = _as_run(request, found)
        survey = survey_of(asked, asked.machines[0], digests, CommitLists(root))
        if not _is_proven(found, asked, survey, digests):
            if found.is_ours or not _looks_the_same(found, survey, root):
                raise InputError(
                    f"{found.study} has changed since it last ran on {found.machine}, so a bundle would "
                    "not be of its results. Run it again first, or undo the change."
                )
            notes.append(
                f"The results of {found.machine} were imported. They are of this study file and these "
                "sources, but nothing shows that their other files were these too."
            )
        surveys.append(survey)
    return Bundler(results, surveys, request.only, digests, notes)


def _as_run(request: Request, found: Manifest) -> Request:
    settings = trusted_settings(found)
    return replace(
        request,
        study=request.study
        if lookup.exists("study", request.study) or not found.is_ours
        else found.study_file,
        machines=[(found.is_ours and found.machine_file) or found.machine],
        settings=[*settings, *(text for text in request.settings if text not in settings)],
        only=(),
    )


def _is_proven(found: Manifest, request: Request, survey: Survey, digests: Digests) -> bool:
    if found.sent:
        now = parcel_for(survey, digests, Prefetcher(request.results_folder, print, may_fetch=False))
        return found.sent.is_current and found.sent.fingerprint == now.fingerprint
    planned = Planning(request, survey.study).of_machines(request.machines)
    (here,) = planned.machines
    store = planned.view.store(here.name)
    if outdated.find(here.plan.runs, store, digests):
        return False
    entries = found.with_hashes(migrate.renamed_hashes(store)).entries
    return {run.digest for run in here.plan.runs}.issuperset(entry.runs[0] for entry in entries)


def _looks_the_same(found: Manifest, survey: Survey, root: Path) -> bool:
    """The hashes of imported results can depend on the host that made them."""
    copies = ((fetch.source, stored_fetch(root, found, fetch)) for fetch in survey.fetches)
    same_sources = all(copy and copy.record["content"] in ("", source.content) for source, copy in copies)
    return same_sources and found.study_text == survey.study.public_text
