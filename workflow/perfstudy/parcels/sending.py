"""The parcel for a machine that ssh leads to."""

from collections.abc import Container
from pathlib import Path

from perfstudy.parcels.packing import Packer, Parcel
from perfstudy.parcels.prefetch import Prefetcher
from perfstudy.parcels.survey import Survey, is_relative
from perfstudy.plan.steps import Fetch
from perfstudy.store.digests import Digests


def refuse_missing(survey: Survey) -> None:
    """An absolute path may be the machine's own, but a relative one can only be here."""
    stays = survey.of_the_machine()
    for reference, path in survey.noted:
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
    there = {path for reference, path in survey.noted if reference in stays or not path.exists()}
    for source in (source for source in survey.sources if not _lies_in(source, there)):
        if source.supply:
            tree = Path(source.supply.tree) if source.supply.tree else None
            packer.supply(source, source.supply.commit, tree, source.supply.is_complete)
            continue
        commit = prefetcher.commit(source)
        if source.git and not commit:
            continue
        obtain = prefetcher.fetch if source.name in to_complete else prefetcher.fetched
        complete = obtain(source, commit, True) if source.commands else None
        fetched = complete or (prefetcher.fetch(source, commit, False) if source.git or source.url else None)
        tree = fetched.folder / "source" if fetched and prefetcher.may_fetch else None
        packer.supply(source, (fetched and fetched.record["commit"]) or commit, tree, bool(complete))
    return packer.sealed(survey.study.options)


def _lies_in(source: Fetch, paths: set[Path]) -> bool:
    return any(
        source.folder == path or source.git == str(path) or source.url == path.as_uri() for path in paths
    )
