"""Plans a study on this host's machines, as far as the stored results lead its strategy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from perfstudy import readers, strategies
from perfstudy.campaign.agenda import Agenda
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.view import View
from perfstudy.inputs.pins import CommitLists
from perfstudy.inputs.resolver import Resolver
from perfstudy.plan import crosscheck, manifests, resolving
from perfstudy.plan.choices import NOTHING_YET, Choices
from perfstudy.plan.refetch import move_to_new_commits
from perfstudy.results.judge import Judge
from perfstudy.results.loading import manifests_of
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.spec.tree import Text
from perfstudy.store.digests import Digests
from perfstudy.store.manifest import Manifest
from perfstudy.store.ownership import OutputFolder
from perfstudy.strategies import Strategy


class Planning:
    """Makes each plan of one command. Only `save` writes."""

    def __init__(
        self, request: Request, study: Study, strategy: Strategy | None = None, first: Choices = NOTHING_YET
    ) -> None:
        """Without a `strategy`, it follows the study's own. That starts from the `first` choices."""
        self.request, self.study, self._strategy, self._first = request, study, strategy, first
        self.digests = Digests(request.results_folder)
        self._resolvers: dict[str, Resolver] = {}
        self._claimed: dict[str, dict[str, str]] = {}  # the old attempts that each machine's plan has found
        self._commits = CommitLists(request.results_folder, request.refetch)

    @property
    def folder(self) -> Path:
        """The study's output folder."""
        return self.request.results_folder / self.study.name

    def resolver(self, machine: str, view: View) -> Resolver:
        """Return the one that serves all of a machine's plans."""
        if machine not in self._resolvers:
            here = self.study.on(machine)
            store = view.store(here.machine.name)
            self._resolvers[machine] = Resolver(here, self.study.finder, store, self.digests, self._commits)
        return self._resolvers[machine]

    def plan(self, machine: str, choices: Choices, view: View) -> MachinePlan:
        plan = resolving.make(self.study, machine, self.resolver(machine, view), choices)
        store = view.store(plan.machine.name)
        resolving.claim_old_attempts(plan, store, self.digests)
        self._claimed[plan.machine.name] = dict(store.unsaved)
        return MachinePlan(self.request, plan)

    def save(self) -> None:
        """Keep what was learnt about files and commits, for the next command."""
        self.digests.save()
        self._commits.save()

    def of_machines(self, machines: Sequence[str]) -> "Planned":
        view = View(self.folder, Judge())
        found = [self.advanced(self.plan(machine, self._first, view), view) for machine in machines]
        for here in found:
            crosscheck.refuse_unknown("this", here.only, here.plan.expansion.variables)
            refuse_unknown_readers(tool.reader for runs in here.plan.repeats if (tool := runs[0].case.tool))
        return Planned(self, found, view)

    def refuse_todays_files(self, here: MachinePlan, view: View) -> None:
        """Raise if a stored run of a commit has used a file that the commit had otherwise."""
        revisions = {each.case.commit: each.bash.revision for each in here.plan.outlines}
        store, runs = view.store(here.name), []
        for run in here.selected:
            if (revision := revisions[run.case.commit]) and (attempt := store.standing("runs", run.digest)):
                runs.append((revision, attempt.record))
        self.resolver(here.plan.reference, view).refuse_todays_files(runs)

    def advanced(self, here: MachinePlan, view: View) -> MachinePlan:
        """Let the strategy add to the plan for as long as the store has all that it has asked for."""
        view.store(here.name).rename(self._claimed[here.name])
        if not here.plan.is_adaptive:
            return here
        if self.request.rerun and here.plan.choices != self._first:  # new results may lead another way
            here = self.plan(here.plan.reference, self._first, view)
        # With --only, the other cases stay as far as they had come. A search cannot be narrowed.
        for only in [{}, here.only] if here.only and not here.plan.expansion.searches else [{}]:
            while True:
                found = view.results([manifests.updated(here.plan, self.folder.parent, [], {}, {})], only)
                if any(run.is_open or run.outcome.is_being_redone for run in found.runs):
                    break
                propose = self._strategy or strategies.of_study(here.plan)
                if (choices := propose(here.plan.choices, found)) == here.plan.choices:
                    break
                here = self.plan(here.plan.reference, choices, view)
        return here


@dataclass(frozen=True)
class Planned:
    """What a command has planned before it takes any lock."""

    planning: Planning
    machines: Sequence[MachinePlan]
    view: View

    @cached_property
    def agendas(self) -> dict[str, Agenda]:
        return {here.name: Agenda(here, self.view, self.planning.digests) for here in self.machines}

    @cached_property
    def _other_machines(self) -> list[Manifest]:
        return manifests_of(self.planning.folder, self.planning.request, leave_out=self.agendas)

    def with_other_machines(self, own: Sequence[Manifest]) -> list[Manifest]:
        """Add the manifests of the study's other machines, since one report covers all."""
        return sorted([*own, *self._other_machines], key=lambda found: found.machine)

    def refuse_to_run(self) -> None:
        """Raise now if the report could not be written later."""
        OutputFolder(self.planning.folder).refuse_taken()
        self.with_other_machines([])

    def notices(self) -> Iterator[str]:
        for agenda in self.agendas.values():
            yield from agenda.notices()


def for_running(
    request: Request, study: Study, machines: Sequence[str], tell: Callable[[str], None]
) -> Planned:
    """Plan `perfstudy run` on this host. With --refetch, first pin the new commits."""
    planned = Planning(request, study).of_machines(machines)
    if not request.refetch:
        return planned
    for here in planned.machines:
        move_to_new_commits(here.selected, planned.view.store(here.name), tell)
    planned.planning.save()
    return Planning(request, study).of_machines(machines)


def refuse_unknown_readers(names: Iterable[Text]) -> None:
    for reader in set(names) - {"none"}:
        if not readers.exists(reader):
            advice = suggestion(reader, [*readers.names(), "none"])
            raise InputError(f'there is no reader "{reader}". {advice}', reader.where)
