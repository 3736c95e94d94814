"""An application: how to fetch, build, run and judge a program."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from perfstudy.spec import shell
from perfstudy.spec.environment import Block
from perfstudy.spec.errors import suggestion
from perfstudy.spec.expressions import names_in
from perfstudy.spec.fields import (
    AS_TEXT,
    NO_TEXT,
    Bash,
    Identifier,
    Many,
    Model,
    Name,
    Selector,
    TimeLimit,
    mistake,
)
from perfstudy.spec.judging import WALL_TIME, Check, Metric, refuse_inconsistent
from perfstudy.spec.names import BIND, SETTABLE_COUNTS, Derived, refuse_reserved
from perfstudy.spec.tree import Text


class Source(Model):
    path: Text | None = None
    git: Text | None = None
    ref: Text | None = None
    """A branch, tag or commit. Default: the repository's HEAD."""
    url: Text | None = None
    sha256: Text | None = None
    exclude: Many[Text] = []
    """What a `path` leaves out, as patterns of .gitignore."""

    @property
    def written(self) -> dict[str, Text]:
        """The keys that say where it is."""
        return {key: value for key, value in self if isinstance(value, Text)}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = set(self.written)
        if self.exclude and not self.path:
            raise mistake(
                "only a `path` source takes `exclude`. Remove such files in `fetch`.", self.exclude[0]
            )
        if given not in [{"path"}, {"git"}, {"git", "ref"}, {"url", "sha256"}]:
            raise mistake(
                f"a source cannot be {{{', '.join(sorted(given))}}}. "
                "Write {path}, {git, ref} or {url, sha256}."
            )
        return self


def _one_command(text: Text) -> Text:
    shell.command(text)
    if launcher := shell.launcher_in(text):
        raise ValueError(
            f"starts {launcher} itself, so its ranks would not be the case's. Give only the program, since "
            "the launcher goes in front of it. Write the count as `sweep: {ranks: 4}`, and any other options "
            "into the machine's `launcher`"
        )
    return text


def _in_the_runs_folder(name: Text) -> Text:
    if not name or name.startswith("/") or name.endswith("/") or ".." in name.split("/"):
        raise mistake(f'"{name}" is not a file in the run\'s folder. Give a name such as input.txt.', name)
    return name


class Need(Model):
    application: Annotated["Application", AS_TEXT]
    when: Selector = {}


class Application(Block):
    name: Name
    source: Source | None = None
    fetch: Bash = NO_TEXT
    """More commands that need the network. They run once, in $source."""
    needs: Many[Annotated[Need, AS_TEXT]] = []
    """Applications to build first, with the same toolchain."""
    derived: Derived = {}
    """Variables that are computed from the others."""
    shared: bool = False
    """Build it once for all toolchains, as for a mesh or a data set."""
    in_source: bool = False
    """Copy the source into $build first."""
    configure: Bash = NO_TEXT
    build: Bash = NO_TEXT
    build_time_limit: TimeLimit = 3600
    templates: dict[Annotated[Text, AfterValidator(_in_the_runs_folder)], Text] = {}
    """Files to write into the run's folder, each from a Jinja2 template."""
    prepare: Bash = NO_TEXT
    run: Annotated[Bash, AfterValidator(_one_command)] = NO_TEXT
    """One command. The launcher and the tool go in front of it, and only it is timed."""
    finish: Bash = NO_TEXT
    metrics: dict[Identifier, Metric] = {}
    """Numbers to read from the output. The first that applies is the figure of merit."""
    checks: Many[Check] = []

    @property
    def has_build(self) -> bool:
        return bool(self.configure or self.build or self.in_source)

    @property
    def built_with(self) -> frozenset[str]:
        """The variables that its source and build may use."""
        texts: list[str] = [*self.source.written.values()] if self.source else []
        texts += [self.fetch, self.configure, self.build, *self.modules, self.setup]
        texts += [text for name, text in self.env.items() if name.endswith("FLAGS")]
        return shell.mentioned("\n".join(texts))

    @property
    def selectors(self) -> list[Selector]:
        judging = [metric.when for metric in self.metrics.values()] + [check.when for check in self.checks]
        return judging + [need.when for owner in (self, *with_needs(self.needs)) for need in owner.needs]

    @model_validator(mode="after")
    def _check_metric_names(self) -> Self:
        refuse_reserved(self.metrics, "metric")
        for name in self.metrics:
            if name in self.variables:
                raise mistake(f'"{name}" is both a metric and a variable. Rename one.', name)
        refuse_inconsistent(self.metrics, self.checks)
        known = [*self.metrics, WALL_TIME]
        for check in self.checks:
            if check.metric and check.metric not in known:
                problem = f'a check names "{check.metric}", which is not a metric of {self.name}.'
                raise mistake(f"{problem} {suggestion(check.metric, known)}", check.metric)
        return self


def with_needs(needs: list[Need]) -> list[Application]:
    """Return each application that may be needed, directly or indirectly, once."""
    found: dict[str, Application] = {}
    waiting = [need.application for need in needs]
    while waiting:
        application = waiting.pop(0)
        if found.setdefault(application.name, application) is application:
            waiting += [need.application for need in application.needs if need.application.name not in found]
    return list(found.values())


def needed_formulas(application: Application) -> dict[Text, Text]:
    """Return what its needs derive for their builds. Their parameters and counts are for their own runs."""
    formulas = {}
    for needed in reversed(with_needs(application.needs)):
        wanted = [name for name in needed.derived if name in (*needed.built_with, *needed.options)]
        while wanted:
            name = wanted.pop()
            if name not in (*application.variables, *SETTABLE_COUNTS, BIND):
                formulas[name] = needed.derived[name]
                used = names_in(formulas[name])
                wanted += [each for each in needed.derived if each in used and each not in formulas]
    return formulas


def defaults(owner: Block, needs: list[Need]) -> dict[str, Text]:
    """Return the owner's variables, then the options of the applications that it may need."""
    needed = {name: value for each in reversed(with_needs(needs)) for name, value in each.options.items()}
    return owner.variables | {name: value for name, value in needed.items() if name not in owner.variables}
