"""What goes to each machine that ssh leads to: the study as a parcel."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from perfstudy.inputs.pins import CommitLists
from perfstudy.plan.manifests import blank_manifest
from perfstudy.preflight.readiness import refuse_missing_account
from perfstudy.sharing.packer import Parcel
from perfstudy.sharing.prefetch import Prefetcher
from perfstudy.sharing.sending import parcel_for, refuse_missing
from perfstudy.sharing.survey import Survey, survey_of
from perfstudy.spec.machine import Ssh
from perfstudy.spec.request import Request
from perfstudy.store.digests import Digests
from perfstudy.store.manifest import Manifest


class Shipment:
    def __init__(
        self, survey: Survey, digests: Digests, commits: CommitLists, prefetcher: Prefetcher
    ) -> None:
        self._survey, self._digests, self._commits, self._prefetcher = survey, digests, commits, prefetcher
        self.study, self.reference, self.machine = survey.study, survey.reference, str(survey.machine.name)

    @property
    def ssh(self) -> Ssh:
        ssh = self.study.ssh_to(self.reference)
        assert ssh
        return ssh

    @cached_property
    def parcel(self) -> Parcel:
        return parcel_for(self._survey, self._digests, self._prefetcher)

    def parcel_with(self, sources: Collection[str]) -> Parcel | None:
        """Run the `fetch` commands of these sources here. Return None if that adds nothing to the parcel."""
        with_commands = {each.name for each in self._survey.inputs.all_sources if each.commands}
        if not (names := with_commands.intersection(sources)):
            return None
        parcel = parcel_for(self._survey, self._digests, self._prefetcher, names)
        return parcel if parcel.study != self.parcel.study else None

    def shell_variables(self) -> list[str]:
        """Return the names of those that the study expands."""
        return sorted({name for uses in self._survey.inputs.uses.values() for name in uses.outside.variables})

    def blank_manifest(self) -> Manifest:
        return blank_manifest(self.study, self.reference, self.study.on(self.reference).machine)

    def refuse_to_run(self) -> None:
        refuse_missing(self._survey)
        refuse_missing_account(self._survey.machine)

    def save(self) -> None:
        """Keep what was learnt about files and commits, for the next command."""
        self._digests.save()
        self._commits.save()


def shipments(
    request: Request, machines: Sequence[str], tell: Callable[[str], None], may_fetch: bool
) -> list[Shipment]:
    """This only reads. Sources are fetched when a parcel is first asked for."""
    results = request.results_folder
    digests, commits = Digests(results), CommitLists(results, request.refetch)
    prefetcher = Prefetcher(results, tell, may_fetch=may_fetch, refetch=request.refetch)
    surveys = [survey_of(request, machine, digests, commits) for machine in machines]
    return [Shipment(survey, digests, commits, prefetcher) for survey in surveys]
