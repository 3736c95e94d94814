"""The files of each job."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, Fetch, Run, Stack
from perfstudy.plan.work import Job
from perfstudy.scripts.bash import Library, render
from perfstudy.spec import shell
from perfstudy.spec.application import Application
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import DERIVED, prefix_variable
from perfstudy.store import files
from perfstudy.store.record import RECORD

COMPILERS = ("CC", "CXX", "FC")


@dataclass(frozen=True)
class Place:
    """What every script of one machine needs to know."""

    machine: Machine
    library: Library

    @property
    def module_init(self) -> str:
        return self.machine.module_init or ""

    @property
    def hardware(self) -> dict[str, str]:
        return {"cpu": self.machine.node.cpu, "gpu": self.machine.node.gpu}


@dataclass(frozen=True)
class LaunchTest:
    """A program that tells how many ranks see each other, for launchers that work only inside a batch job."""

    program: Path
    marker: Path


def command(job: Job) -> str:
    return f"bash {shlex.quote(str(job.script))} --driven"


def compilers_named(application: Application) -> list[str]:
    named = shell.mentioned(f"{application.configure}\n{application.build}")
    return [compiler for compiler in COMPILERS if compiler in named]


def run_variables(place: Place, run: Run) -> dict[str, str]:
    variant, shape = run.setting.variant, allocation.run_shape(run.setting)
    derived = {name: str(getattr(shape, name)) for name in DERIVED}
    return {**variant.variables, **variant.tool_variables, **derived, **place.hardware}


@dataclass(frozen=True)
class Writer:
    place: Place
    folders: Mapping[str, Path]  # of every step, by its hash
    launch_tests: Mapping[str, LaunchTest] = field(default_factory=dict)  # by a run's hash

    def write(self, job: Job) -> None:
        job.folder.mkdir(parents=True, exist_ok=True)
        if isinstance(job.step, Fetch) and job.step.folder:
            files.write(job.folder / "files", "\0".join(job.step.files))
        if isinstance(job.step, Run):
            (job.folder / "work").mkdir(exist_ok=True)  # spares the script a process
        for path, text in self.scripts(job).items():
            files.write(path, text)

    def scripts(self, job: Job) -> dict[Path, str]:
        context = {"place": self.place, "title": job.label, "step": job.step, "folder": job.folder}
        if isinstance(job.step, Run):
            return self._run_scripts(job, job.step, context)
        if isinstance(job.step, Build):
            return {job.script: self._build_script(job, job.step, context)}
        return {job.script: render(job.rule, python=sys.executable, **context)}

    def _build_script(self, job: Job, build: Build, context: Mapping[str, object]) -> str:
        machine = self.place.machine
        jobs = "${_ps_jobs:-$(nproc)}"
        seconds = build.application.build_time_limit
        if machine.scheduler and allocation.is_submitted(machine, build):
            jobs = str(allocation.build_shape(machine).threads)
            seconds = allocation.build_seconds(allocation.site_of(machine.scheduler), build)
        return render(
            "build",
            phase=job.rule,
            record=job.record.name,
            seconds=seconds,
            values={
                **build.variables,
                **self.place.hardware,
                **self._paths(build.source, build, build.stack),
            },
            jobs=jobs,
            source_record=build.source and self.folders[build.source.digest] / RECORD,
            compilers=compilers_named(build.application) or COMPILERS,
            **context,
        )

    def _run_scripts(self, job: Job, run: Run, context: Mapping[str, object]) -> dict[Path, str]:
        setting = run.setting
        application, tool = setting.variant.application, setting.variant.tool
        values = run_variables(self.place, run) | self._paths(setting.source, setting.build, setting.stack)
        maker = setting.build or setting.source
        passes = {
            job.folder / f"pass-{number}.sh": render("pass", values=values, wrap=wrap, **context)
            for number, wrap in enumerate(tool.wrap if tool else (), 1)
            if wrap
        }
        script = render(
            "run",
            setting=setting,
            application=application,
            tool=tool,
            values=values,
            command=shell.command(application.run),
            made_by=maker and self.folders[maker.digest] / RECORD,
            launch_test=self.launch_tests.get(run.digest),
            **context,
        )
        return {**passes, job.script: script}

    def _paths(self, source: Fetch | None, build: Build | None, stack: Stack) -> dict[str, str]:
        paths: dict[str, Path | str] = {prefix_variable(name): "" for name in stack.absent}
        for layer in stack.layers:
            paths |= {name: path for name, (path, _) in layer.files.items()}
            if layer.install:
                paths[prefix_variable(layer.install.application.name)] = (
                    self.folders[layer.install.digest] / "prefix"
                )
        if source:
            paths["source"] = self.folders[source.digest] / "source"
        if build:
            paths |= {
                "build": self.folders[build.digest] / "build",
                "prefix": self.folders[build.digest] / "prefix",
            }
        return {name: str(path) for name, path in paths.items()}
