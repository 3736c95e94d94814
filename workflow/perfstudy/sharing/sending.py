"""The parcel for a machine that ssh leads to."""

from collections.abc import Container
from pathlib import Path

from perfstudy.formatting import listing
from perfstudy.inputs.resolved import Copy, Source
from perfstudy.sharing.packer import Packer, Parcel
from perfstudy.sharing.prefetch import Prefetcher
from perfstudy.sharing.survey import Survey, is_relative
from perfstudy.spec.errors import shown
from perfstudy.store.digests import Digests


def refuse_missing(survey: Survey) -> None:
    """An absolute path may be the machine's own, but a relative one can only be here."""
    stays = survey.of_the_machine()
    for reference, path in survey.located:
        is_here = is_relative(reference) or (path.exists() and reference not in stays)
        if is_here and path in survey.inputs.missing:
            raise survey.inputs.missing[path]


def parcel_for(
    survey: Survey, digests: Digests, prefetcher: Prefetcher, to_complete: Container[str] = ()
) -> Parcel:
    """`to_complete` names the sources whose own `fetch` commands are to run here."""
    packer, stays = Packer(digests), survey.of_the_machine()
    packer.index.is_sent = True
    packer.add(survey, stays)
    there = {path for reference, path in survey.located if reference in stays or not path.exists()}
    for fetch in survey.fetches:
        source = fetch.source
        if _lies_in(source, there):
            continue
        if source.supply:
            tree = Path(source.supply.tree) if source.supply.tree else None
            packer.supply(fetch, source.supply.commit, tree, source.supply.is_complete)
            continue
        commit = prefetcher.commit(fetch)
        if source.is_from_git and not commit:
            continue
        obtain = prefetcher.fetch if source.name in to_complete else prefetcher.fetched
        complete = obtain(fetch, commit, True) if source.commands else None
        fetched = complete or (prefetcher.fetch(fetch, commit, False) if source.address else None)
        tree = fetched.folder / "source" if fetched and prefetcher.may_fetch else None
        if fetched:
            commit = fetched.record["commit"] or commit
        packer.supply(fetch, commit, tree, bool(complete))
    if packer.machine_files and prefetcher.may_fetch and not to_complete:
        prefetcher.tell(
            f"Machine files are not sent in a source: {listing(sorted(map(shown, packer.machine_files)))}."
        )
    return packer.sealed(survey.study.options)


def _lies_in(source: Source, paths: set[Path]) -> bool:
    if isinstance(source.origin, Copy):
        return source.origin.path in paths
    return any(source.address in (str(path), path.as_uri()) for path in paths)
