"""Writing the scripts of each attempt."""

import json
import re
import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from perfstudy.batch.schedulers import dialect
from perfstudy.inputs.resolved import Checkout
from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, Fetch, Run, Stack, Step
from perfstudy.plan.work import PlannedAttempt, Work
from perfstudy.scripts import observing
from perfstudy.scripts.bash import Library, render
from perfstudy.scripts.containers import ContainerUse
from perfstudy.spec import shell
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import BIND, COUNTS, prefix_variable
from perfstudy.spec.passwords import Passwords, restored
from perfstudy.store import files, placement
from perfstudy.store.hashes import digest_of
from perfstudy.store.layout import PRIVATE, Store
from perfstudy.store.record import CONFIGURE_RECORD, RECORD
from perfstudy.store.secrets import Current as CurrentSecrets
from perfstudy.store.variables import as_expanded, key_file

# In the name of a variable.
_MOVES_RANKS = re.compile(r"MPI|PRTE|HYDRA|UCX|FI_|BIND|PIN|HINT|DEVICES|DISTRIBUTION")
_PROGRAMS = {"python": sys.executable, "programs": Path(__file__).parent}


@dataclass(frozen=True)
class ScriptContext:
    """What every script of one machine needs to know."""

    machine: Machine
    library: Library
    key_file: Path = field(default_factory=key_file)

    @classmethod
    def of(cls, machine: Machine, store: Store) -> "ScriptContext":
        return cls(machine, Library.under(store.folder / "lib"))

    @property
    def module_init(self) -> str:
        return self.machine.module_init or ""


@dataclass(frozen=True)
class LaunchTest:
    """A program that tells how many ranks see each other, for launchers that work only inside a batch job."""

    program: Path
    marker: Path


def _more_ranks(run: str, values: Mapping[str, str]) -> str:
    """Return as bash words the ranks of each further program for the launcher, as in `a : -n 2 b`."""
    own = takewhile(lambda word: not word.startswith("|"), shell.words(run))
    words = [word if "$((" in word else shell.expanded(word, values) for word in own]
    text = " ".join(word for word in words if word[0:1] not in ("'", '"') or not re.search(r"\s:\s", word))
    counts = re.findall(r"""\s['"]?:['"]?(?=\s)(?:\s+--?np?\s+"?(\d+\b|\$\(\([\w\s$+*/-]+\)\)))?""", text)
    return "".join(f' "{count or "$ranks"}"' for count in counts)


def _expanded_by(step: Step) -> set[str]:
    commands = []
    if isinstance(step, Build):
        commands = [step.application.configure, step.application.build]
    if isinstance(step, Run):
        commands = [step.case.application.prepare, step.case.application.run, step.case.application.finish]
    return {*step.uses.outside.variables, *shell.mentioned("\n".join(filter(None, commands)))}


def write_prefetch(source: Fetch, commit: str, folder: Path) -> Path:
    """Write a script that fetches into the folder on any system, and return it."""
    _write_listing(source, folder)
    script = folder / "prefetch.sh"
    text = render("prefetch", step=source, folder=folder, commit=commit, **_PROGRAMS)
    files.write(script, restored(text, source.passwords), private=True)
    return script


def _write_listing(source: Fetch, folder: Path) -> None:
    if listing := source.source.listing:
        entries = {name: getattr(listing, name) for name in ("folders", "links", "files", "untracked")}
        files.write(folder / "files", json.dumps(entries))


@dataclass(frozen=True)
class Writer:
    context: ScriptContext
    work: Work
    launch_tests: Mapping[str, LaunchTest] = field(default_factory=dict)  # by a run's hash
    probed: Callable[[Step], str] = lambda _: ""  # a hash of the conditions that the driver saw for a step
    commits: Mapping[str, str] = field(default_factory=dict)  # that git sources must keep, by their hashes
    token: str = field(default_factory=secrets.token_hex)  # tells this round's answers from earlier ones

    def write(self, attempt: PlannedAttempt) -> None:
        attempt.folder.mkdir(parents=True, exist_ok=True)
        if isinstance(attempt.step, Fetch):
            _write_listing(attempt.step, attempt.folder)
        if isinstance(attempt.step, Run):
            (attempt.folder / "work").mkdir(exist_ok=True)  # so that the script need not start mkdir
        for path, text in self.scripts(attempt).items():
            files.write(path, text)
        if private := self._private_name(attempt):
            text = self.scripts(attempt, with_secrets=True)[attempt.script]
            files.write(attempt.folder / private, restored(text, attempt.step.passwords), private=True)

    def scripts(self, attempt: PlannedAttempt, with_secrets: bool = False) -> dict[Path, str]:
        """The secrets are the variables of the user's shell, and the passwords in decks."""
        step, scheduler = attempt.step, self.context.machine.scheduler
        variables = self._users_variables(step) if with_secrets else {}
        common = {
            "context": self.context,
            "title": attempt.label,
            "step": step,
            "folder": attempt.folder,
            "private": self._private_name(attempt),
            "exports": {**variables, **(dialect(scheduler.kind).STEP_VARIABLES if scheduler else {})},
            "container": self._container(step),
            "secrets": self._secrets.note(_expanded_by(step)),
            "expansions": {name: as_expanded(name) for name in step.uses.expands},
        }
        if isinstance(step, Run):
            return self._run_scripts(attempt, step, common, step.passwords if with_secrets else {})
        if isinstance(step, Build):
            return {attempt.script: self._build_script(attempt, step, common)}
        commit = self.commits.get(step.digest, "")
        if isinstance(step, Fetch) and step.source.supply:
            commit = step.source.supply.commit
        return {attempt.script: render(attempt.rule, commit=commit, **_PROGRAMS, **common)}

    @cached_property
    def _secrets(self) -> CurrentSecrets:
        return CurrentSecrets.read()

    def _build_script(self, attempt: PlannedAttempt, build: Build, common: Mapping[str, object]) -> str:
        machine = self.context.machine
        shape, seconds = allocation.size_of(machine, build)
        jobs = str(shape.threads) if allocation.is_submitted(machine, build.kind) else "${_ps_jobs:-$(nproc)}"
        is_second = attempt.rule == "build" and build.application.configure
        configured = [attempt.folder / CONFIGURE_RECORD] if is_second else []
        return render(
            "build",
            phase=attempt.rule,
            record=attempt.record.name,
            seconds=seconds,
            values=allocation.variables_of(machine, build) | self._paths(build, build),
            jobs=jobs,
            fetched=self.work.folders[build.source.digest] if build.source else None,
            earlier_builds=[*self._records_of_needs(build.stack), *configured],
            observations=observing.for_build(build),
            probed=self.probed(build),
            **common,
        )

    def _run_scripts(
        self, attempt: PlannedAttempt, run: Run, common: Mapping[str, object], passwords: Passwords
    ) -> dict[Path, str]:
        case = run.case
        application, tool = case.application, case.tool
        paths = self._paths(run, case.build)
        values = allocation.variables_of(self.context.machine, run) | paths
        maker, scheduler = case.build or case.source, self.context.machine.scheduler
        answers = placement.answers_in(self.work.store.folder)
        more_ranks = _more_ranks(application.run, values) if case.launcher else ""
        started = observing.started(application.run, bool(tool), bool(case.stack.container))
        binding = observing.own_binding(case, started.assignments)
        wraps = tool.wrap if tool else ()
        passes = {
            attempt.folder / f"pass-{number}.sh": render("pass", values=values, wrap=wrap, **common)
            for number, wrap in enumerate(wraps, 1)
            if wrap
        }
        script = render(
            "run",
            case=case,
            application=application,
            tool=tool,
            values=values,
            decks={name: deck.filled(paths, passwords) for name, deck in case.decks.items()},
            command=shell.command(application.run),
            started=started,
            uses_none=answers / f"{self._uses_key(run, started, values)}.uses-none",
            store=self.work.store.folder,
            earlier_builds=self._records_of_needs(case.stack),
            made_by=self.work.folders[maker.digest] / RECORD if maker else None,
            observations=observing.for_run(case, values, self.context.key_file),
            probed=self.probed(run),
            placement=answers / self._placement_key(run, values, [more_ranks, *binding.texts]),
            binding=binding,
            more_ranks=more_ranks,
            node=dialect(scheduler.kind).NODE_VARIABLE if scheduler else "",
            shares_host=allocation.own_cores(case),
            once=answers / self._once_key(run),
            launch_test=self.launch_tests.get(run.digest),
            **common,
        )
        return {**passes, attempt.script: script}

    def _records_of_needs(self, stack: Stack) -> list[Path]:
        return [self.work.folders[layer.install.digest] / RECORD for layer in stack.layers if layer.install]

    def _container(self, step: Step) -> ContainerUse | None:
        if not isinstance(step, Build | Run) or not step.stack.container:
            return None
        store, pull = self.work.store.folder, step.stack.container.pull
        pulled_into = self.work.folders[pull.digest] if pull else None
        return ContainerUse.of(step.stack.layers, [store, store.resolve()], pulled_into)

    def _once_key(self, run: Run) -> str:
        """Name what the runs of a case do once in an allocation."""
        case = run.case
        is_needed = case.warmup or case.stack.container
        return digest_of(case=sorted(case.key.values.items()), writer=self.token) if is_needed else ""

    def _uses_key(self, run: Run, started: observing.Started, values: Mapping[str, str]) -> str:
        """Hash all that decides which files a run names, and which libraries its programs load."""
        case = run.case
        if started.computed:
            return digest_of(run=run.digest, writer=self.token)
        texts = [started.assignments, case.application.prepare, case.application.finish]
        if case.tool:
            texts += [case.tool.prepare, case.application.run]
        texts += case.stack.texts
        words = (shell.expanded(word, values) for word in started.words)
        return digest_of(
            run=case.application.run,
            words=[word for word in words if not word.isdigit()],
            values={name: values.get(name) for text in texts for name in shell.mentioned(text)},
            texts=texts,
            data=list(map(str, run.uses.data)),
            needs=[need.digest for need in run.needs],
            writer=self.token,
        )

    def _users_variables(self, step: Step) -> dict[str, str]:
        """Return the variables that a job would otherwise lack."""
        if allocation.inherits_variables(self.context.machine, step.kind):
            return {}
        return dict(step.uses.outside.variables)

    def _private_name(self, attempt: PlannedAttempt) -> str:
        """Name the copy of the script that may hold secrets, if the step needs one."""
        if attempt.step.passwords or self._users_variables(attempt.step):
            return f"{PRIVATE}{attempt.script.name}"
        return ""

    def _placement_key(self, run: Run, values: Mapping[str, str], more: Sequence[str]) -> str:
        """Hash all that can move a rank. Runs with the same key ask the launcher once."""
        case = run.case
        if not case.launcher:
            return ""
        texts = [case.launcher, *more]
        for layer in case.stack.layers:
            texts += [f"{k}={v}" for k, v in layer.env.items() if k.isupper() and _MOVES_RANKS.search(k)]
        named = {*COUNTS, BIND, *shell.mentioned(" ".join(texts))}
        return digest_of(
            texts=texts,
            values={name: values.get(name) for name in named},
            software=run.uses.software,
            writer=self.token,
            run=run.digest if allocation.own_cores(case) else "",  # each has other cores
        )

    def _fetched_file(self, today: Path, fetch: Fetch) -> Path:
        """Return where an entry of `files` lies as its commit had it."""
        folder, origin = self.work.folders[fetch.digest], fetch.source.origin
        if isinstance(origin, Checkout) and origin.keeps_tree:
            return folder / "work" / origin.inside / today.name
        return folder / "source" if today.is_dir() else folder / "source" / today.name

    def _paths(self, step: Build | Run, build: Build | None) -> dict[str, str]:
        folders = self.work.folders
        paths: dict[str, Path | str] = {prefix_variable(name): "" for name in step.stack.absent}
        for layer in step.stack.layers:
            paths |= {name: file.path for name, file in layer.files.items()}
            for name, fetch in layer.fetches.items():
                paths[name] = self._fetched_file(layer.files[name].path, fetch)
            if needed := layer.install:
                paths[prefix_variable(needed.application.name)] = folders[needed.digest] / "prefix"
        if step.source:  # each build has its own copy
            paths["source"] = folders[(build or step.source).digest] / "source"
        if build:
            paths |= {name: folders[build.digest] / name for name in ("build", "prefix")}
        return {name: str(path) for name, path in paths.items()}
