"""`perfstudy run` with machines that ssh leads to: all go side by side, and one report covers them."""

import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from perfstudy.analysis import success
from perfstudy.campaign import driver, exits
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.ssh.install import Trouble
from perfstudy.campaign.ssh.remote import Remote
from perfstudy.campaign.ssh.remotes import Remotes
from perfstudy.formatting import listing
from perfstudy.parcels.prefetch import Prefetcher
from perfstudy.parcels.sending import parcel_for, refuse_missing
from perfstudy.parcels.survey import Survey, survey_of
from perfstudy.plan.manifests import blank_manifest
from perfstudy.plan.repository import CommitLists
from perfstudy.preflight.readiness import refuse_missing_account
from perfstudy.report import history, terminal
from perfstudy.results.collect import collect
from perfstudy.results.loading import manifests_of
from perfstudy.spec import settings
from perfstudy.spec.cores import is_linux
from perfstudy.spec.request import Request
from perfstudy.spec.selector import selects
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Store
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.paths import share_with_group
from perfstudy.store.project import Project


class Driving:
    """The constructor finds bad input, fetches and packs. Nothing has been sent before `run()`."""

    def __init__(
        self, request: Request, here: Sequence[str], machines: Sequence[str], progress: Lines
    ) -> None:
        self._request, self._progress, results = request, progress, request.results_folder
        self._digests, commits = Digests(results), CommitLists(results, request.refetch)
        surveys = [survey_of(request, machine, self._digests, commits) for machine in machines]
        for survey in surveys:
            refuse_missing(survey)
            refuse_missing_account(survey.machine)
        if not request.machines and not is_linux() and (left_out := surveys[0].study.here()):
            progress.tell(f"Leaving out {listing(left_out)}: steps run only on Linux.")
        self._local = Campaign.of_run(replace(request, machines=here), progress, True) if here else None
        share_with_group(results)
        self._study = surveys[0].study.name
        OutputFolder(results / self._study).claim()
        self._project = Project.of(results)
        self._prefetcher = Prefetcher(results, progress.tell, may_fetch=True, refetch=request.refetch)
        self._surveys = {self._remote_for(survey): survey for survey in surveys}
        self._parcels = {r: parcel_for(s, self._digests, self._prefetcher) for r, s in self._surveys.items()}
        for remote, survey in self._surveys.items():
            blank = blank_manifest(survey.study, survey.reference, survey.study.on(survey.reference).machine)
            remote.expect(blank, self._parcels[remote].fingerprint)
        self._digests.save()
        commits.save()
        self._remotes = Remotes([*self._surveys])
        self._states: dict[Remote, str] = {}
        self._may_work = threading.Event()  # a timed run on this computer has it to itself

    def run(self) -> int:
        interrupts, code = Interrupts(), exits.PASSED
        with self._remotes as remotes:
            with suppress(KeyboardInterrupt):
                interrupts.arm()
                if self._local:
                    self._local.start()
                remotes.connect()
                remotes.each(self._launch)
                remotes.begin(self._see_through)
                if self._local:
                    code = driver.drive(self._local)
                    if self._local.interrupts.received and not self._local.interrupts.was_asked:
                        interrupts.received = self._local.interrupts.received
                        raise KeyboardInterrupt
                    interrupts.arm()
                self._may_work.set()
                remotes.wait()
                # While one machine is still at a --rerun, the same command must not repeat the others'.
                if not any(remote.has_started and remote.trouble for remote in remotes.all):
                    remotes.each(lambda remote: remote.ask("collected"))
            interrupts.await_local_steps()
            self._may_work.set()
            self._progress.end()
            if interrupts.received:
                self._stop(interrupts.cancels_jobs)
        code = exits.INTERRUPTED if interrupts.received else max(code, remotes.code)
        return max(code, self._conclude(quiet=code == exits.INTERRUPTED))

    def _remote_for(self, survey: Survey) -> Remote:
        ssh = survey.study.ssh_to(survey.reference)
        assert ssh
        names = (survey.study.name, str(survey.machine.name))
        return Remote(
            self._request, self._project, *names, ssh, self._progress.relay, survey.study.public_text
        )

    def _launch(self, remote: Remote) -> None:
        self._remotes.attach(remote)
        remote.tell(remote.send(self._parcels[remote]))
        remote.restore()
        steps = self._surveys[remote].steps
        remote.warn_of_unset(sorted({name for step in steps for name, _ in step.outside.variables}))
        self._states[remote] = self._start(remote, self._request.rerun)

    def _start(self, remote: Remote, rerun: Sequence[str]) -> str:
        state = remote.start(self._parcels[remote], rerun)
        remote.tell(
            {
                "started": "started. It goes on if you close this terminal; Ctrl-C cancels it.",
                "attached": "re-attached.",
                "behind": "an earlier state of the study is still running. This one starts when that has "
                f"ended, or after `perfstudy cancel {self._request.as_typed}` in another terminal.",
            }[state]
        )
        return state

    def _see_through(self, remote: Remote) -> None:
        self._follow(remote, self._states[remote], self._request.rerun)
        if failed := self._failed_commands(remote):
            parcel = parcel_for(self._surveys[remote], self._digests, self._prefetcher, failed)
            if parcel.study != self._parcels[remote].study:
                self._parcels[remote] = parcel
                remote.tell(remote.send(parcel))
                self._follow(remote, self._start(remote, ()), ())

    def _follow(self, remote: Remote, state: str, rerun: Sequence[str]) -> None:
        code = remote.follow()
        while state == "behind":
            remote.send(self._parcels[remote])  # it may have been removed as unused meanwhile
            state, code = self._start(remote, rerun), remote.follow()
        self._may_work.wait()
        remote.bring_back()
        if not rerun:
            remote.ask("collected")
        if code is None:
            raise Trouble("its driver was killed. Its jobs go on, and the same command finds them.")
        remote.code = code

    def _failed_commands(self, remote: Remote) -> set[str]:
        """Return the sources whose `fetch` commands failed there, as they do without internet."""
        stored, store = remote.stored(), Store(self._request.results_folder, remote.name)
        attempts = (store.standing("sources", digest) for digest in (stored.dependencies if stored else ()))
        failed = {
            each.record["source"] for each in attempts if each and each.record.ending in ("failed", "timeout")
        }
        wanted = {source.name for source in self._surveys[remote].sources if source.commands}
        return failed & wanted if remote.code == exits.NOT_PASSED else set()

    def _stop(self, cancels: bool) -> None:
        started = [remote for remote in self._remotes.all if remote.has_started and not remote.trouble]
        self._remotes.let_go()
        anew = [self._remote_for(self._surveys[remote]) for remote in started]

        def cancel(remote: Remote) -> None:
            self._remotes.attach(remote)
            remote.cancel()
            remote.bring_back()
            remote.close_session()

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a further Ctrl-C may cut this short
        self._remotes.each(cancel, among=anew if cancels else [])
        for remote in anew:
            if remote.trouble or not cancels:
                self._progress.relay(
                    remote.name, f"it goes on. `perfstudy cancel {self._request.as_typed}` stops it."
                )

    def _conclude(self, quiet: bool) -> int:
        request, folder = self._request, self._request.results_folder / self._study
        results, only = collect(folder, manifests_of(folder, request)), settings.only(request.only)
        troubled = [remote for remote in self._remotes.all if remote.trouble and not quiet]
        names = {here.name for here in self._local.machines} if self._local else set()
        names |= {each.machine for each in results.manifests if each.sent and each.sent.is_back} & {
            remote.name for remote in self._remotes.all if remote not in troubled
        }
        runs = [
            run for run in results.runs if run.manifest.machine in names and selects(only, run.attributes)
        ]
        if request.builds_only:
            runs = [run for run in runs if run.status == "blocked"]
        else:
            has_run = any(remote.new_runs for remote in self._remotes.all)
            history.extend(results, has_run or bool(self._local and self._local.has_run))
        if results.runs:
            terminal.publish(results, runs, request.as_typed, quiet)
        if troubled and results.runs:
            print(f"Not finished on {listing(remote.name for remote in troubled)}; the cause is above.")
        if quiet:
            print("Interrupted. The same command goes on from here.")
        return exits.PASSED if request.builds_only or success.passed(runs) else exits.NOT_PASSED
