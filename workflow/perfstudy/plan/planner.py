"""Turns the outline of a case into its builds and runs, and computes their hashes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import TypeVar

from perfstudy.inputs.git import SHORT
from perfstudy.inputs.pins import pinned_hash
from perfstudy.inputs.resolved import (
    Checkout,
    Clone,
    Copy,
    Download,
    Input,
    Inputs,
    Pull,
    Source,
    image_digest,
)
from perfstudy.inputs.wanted import Named, Section, WantedSource
from perfstudy.labels import Labels
from perfstudy.plan import allocation
from perfstudy.plan.cases import Case
from perfstudy.plan.choices import NOW
from perfstudy.plan.expansion import Expansion
from perfstudy.plan.outline import BuildOutline, CaseOutline, StackOutline
from perfstudy.plan.steps import (
    Build,
    Container,
    Environment,
    Fetch,
    Layer,
    PlannedCase,
    Run,
    Stack,
    Step,
    words,
)
from perfstudy.spec.names import BIND, PER_NODE
from perfstudy.spec.passwords import Passwords
from perfstudy.spec.privacy import without_account
from perfstudy.spec.rules import Rules
from perfstudy.store.hashes import Hashes, digest_of, of_repeat

S = TypeVar("S", bound=Step)
_OF_A_CASE = [field.name for field in fields(Case)]


class Planner:
    """`repeats` has the runs of each case of the expansion. `builds` and `fetches` have what they need."""

    def __init__(
        self, expansion: Expansion, outlines: Sequence[CaseOutline], inputs: Inputs, hashes: Hashes
    ) -> None:
        self._machine, self._inputs, self._hashes = expansion.machine, inputs, hashes
        node = self._machine.node
        cpu = expansion.study.machine.node.cpu or [node.cpu, node.cpu_model]
        self._identity = digest_of(name=self._machine.name, cpu=cpu, gpu=node.gpu)
        attributes = [outline.case.attributes for outline in outlines]
        self._varying, self._labels = _varying(attributes, expansion.rules), Labels(attributes)
        self.fetches: dict[Source, Fetch] = {}
        self.builds: dict[BuildOutline, Build] = {}
        self._stacks: dict[StackOutline, Stack] = {}
        self._by_digest: dict[str, Step] = {}
        rules = expansion.rules_by_case()
        self.repeats = [
            self._runs(outline, rules[asked.case.key], asked.time_limit, asked.repeats)
            for asked, outline in zip(expansion.cases, outlines, strict=True)
        ]

    def _runs(self, outline: CaseOutline, rules: tuple[int, ...], limit: float, repeats: int) -> list[Run]:
        case, scheduler = self._planned(outline, rules, limit), self._machine.scheduler
        application, tool = case.application, case.tool
        uses = self._inputs.uses[outline.bash].with_decks(case.decks.values())
        needs = tuple(step for step in (case.build or case.source, *case.stack.needs) if step)
        of_tool = tool.scheduler_options if tool else ()
        shared = self._hashes.of_text(
            machine=self._identity,
            application=application.name,
            commands=[application.prepare, application.run, application.finish],
            variables={
                name: value
                for name, value in (case.variables | case.tool_variables).items()
                if name != PER_NODE and (name != BIND or case.bind != "default")
            },
            match=[case.match, case.revision] if case.match else "",
            stack=case.stack.digest,
            needs=[step.digest for step in needs],
            launcher=case.launcher,
            options=_hashed([*scheduler.options, *of_tool]) if scheduler else None,
            exclusive=scheduler.exclusive if scheduler else None,
            tool=[tool.name, tool.prepare, tool.wrap, tool.process] if tool else None,
            decks={name: deck.portable for name, deck in case.decks.items()},
            warmup=case.warmup,
        )
        shared = self._hashes.of_step("runs", shared, uses.outside, 0 if tool else repeats)
        subject = f"{application.name}{words(case.attributes, self._varying, self._labels, case.revision)}"
        if tool:
            subject += f" under {tool.name}"
        needs, passwords = (*needs, *case.stack.fetches), self._inputs.passwords
        digests = {n: shared if tool else of_repeat(shared, n) for n in range(1, repeats + 1)}
        return [
            Run(each, subject, needs, case, n, uses=uses, passwords=passwords) for n, each in digests.items()
        ]

    def _planned(self, outline: CaseOutline, rules: tuple[int, ...], limit: float) -> PlannedCase:
        case = PlannedCase(
            **{name: getattr(outline.case, name) for name in _OF_A_CASE},
            rules=rules,
            source=self._source(outline.source),
            build=self._build(outline.build) if outline.build else None,
            stack=self._stack(outline.stack),
            launcher=allocation.launcher_for(self._machine, outline.case),
            time_limit=limit,
            decks={name: self._inputs.decks[deck] for name, deck in outline.decks.items()},
        )
        if not case.unfit_reason and (reason := allocation.unfit_reason(self._machine, case)):
            return replace(case, unfit_reason=reason)
        return case

    def _build(self, outline: BuildOutline) -> Build:
        if outline in self.builds:
            return self.builds[outline]
        application, tool, uses = outline.application, outline.tool, self._inputs.uses[outline.bash]
        source, stack = self._source(outline.source), self._stack(outline.stack)
        scheduler, own = self._machine.scheduler, tool.build if tool else None
        digest = self._hashes.of_text(
            machine=self._identity,
            application=application.name,
            commands=[application.configure, application.build],
            in_source=application.in_source,
            variables=outline.options,
            source=source.digest if source else None,
            stack=stack.digest,
            options=_hashed(scheduler.options) if scheduler and scheduler.build_on == "compute" else None,
            tool=[tool.name, own.flags, own.env, own.configure_env] if tool and own else None,
        )
        revision = outline.revision if self._is_moved(outline, stack) else ""
        shown = (name for name in self._varying if name != "toolchain" or not application.shared)
        subject = f"{application.name}{words(outline.variables, shown, self._labels, revision)}"
        if tool:
            subject += f" for {tool.name}"
        build = Build(
            self._hashes.of_step("builds", digest, uses.outside),
            subject,
            tuple(step for step in (source, *stack.needs, *stack.fetches) if step),
            application,
            tool,
            outline.variables,
            revision,
            source,
            stack,
            uses=uses,
            passwords=self._inputs.passwords,
        )
        self.builds[outline] = self._only(build)
        return self.builds[outline]

    def _is_moved(self, outline: BuildOutline, stack: Stack) -> bool:
        """Whether it is of one revision. A need from outside the repository serves all."""
        wanted = outline.source
        if outline.revision == NOW or any(layer.install and layer.install.revision for layer in stack.layers):
            return True
        source = self._inputs.sources[wanted] if wanted else None
        if wanted and source and (source.version or source.name == wanted.name):
            return True
        return any(file.version for layer in stack.layers for file in layer.files.values())

    def _source(self, wanted: WantedSource | None) -> Fetch | None:
        return self._fetch(self._inputs.sources[wanted]) if wanted else None

    def _fetch(self, source: Source) -> Fetch:
        if source not in self.fetches:
            self.fetches[source] = self._only(fetch_of(source, self._inputs.passwords, self._hashes))
        return self.fetches[source]

    def _stack(self, outline: StackOutline) -> Stack:
        if outline not in self._stacks:
            layers = tuple(self._layer(each, outline.installs.get(each)) for each in outline.sections)
            digest = digest_of(layers=[self._layer_digest(layer) for layer in layers])
            self._stacks[outline] = Stack(digest, layers, outline.absent)
        return self._stacks[outline]

    def _layer(self, section: Section, install: BuildOutline | None) -> Layer:
        files = {name: self._inputs.files[named] for name, named in section.files.items()}
        return Layer(
            section.title,
            self._environment(section.conda) if section.conda else None,
            section.modules,
            section.setup,
            section.env,
            files,
            {name: self._fetch(file.source) for name, file in files.items() if file.source},
            self._build(install) if install else None,
            section.unload,
            self._container(section.container) if section.container else None,
        )

    def _layer_digest(self, layer: Layer) -> str:
        parts = {
            "environment": layer.environment.digest if layer.environment else None,
            "modules": layer.modules,
            "setup": layer.setup,
            "env": list(layer.env.items()),
            "files": {
                name: self._hashes.of_input(None if file.source else file.listing, file.version)
                for name, file in layer.files.items()
            },
            "install": layer.install.digest if layer.install else None,
            "container": layer.container.digest if layer.container else None,
        }
        return self._hashes.of_layer(parts, layer.unload)

    def _environment(self, named: Named) -> Environment:
        packages = self._inputs.packages[named]
        return self._only(
            Environment(packages.digest, packages.title, (), packages, passwords=self._inputs.passwords)
        )

    def _container(self, named: Named) -> Container:
        image = self._inputs.images[named]
        if isinstance(image, Input):
            return Container(image_digest(image), image)
        return Container(image_digest(image), pull=self._fetch(image))

    def _only(self, step: S) -> S:
        """Return the first step of this hash, so that each exists once."""
        first = self._by_digest.setdefault(step.digest, step)
        return first if isinstance(first, type(step)) else step


def fetch_of(source: Source, passwords: Passwords, hashes: Hashes) -> Fetch:
    subject = source.title
    if isinstance(origin := source.origin, Clone | Checkout):
        ref = origin.ref if isinstance(origin, Clone) else origin.commit
        subject += f" {ref[:SHORT] if re.fullmatch('[0-9a-f]{40}', ref) else ref}"
    return Fetch(_source_digest(source, hashes), subject, (), source, passwords=passwords)


def _source_digest(source: Source, hashes: Hashes) -> str:
    if source.supply and source.is_from_git:  # a local repository's address differs in each parcel
        return digest_of(source=source.name, commit=source.supply.commit[:SHORT])
    own = partial(hashes.of_address, commands=source.commands, variables=source.variables)
    match source.origin:
        case Pull():
            return image_digest(source)
        case Clone(address, ref, commit=commit):
            digest = pinned_hash(own(git=address, ref=ref), commit)
        case Checkout(address, commit, inside) if not source.version:
            digest = own(git=address, ref=commit, inside=inside)
        case Copy() | Checkout():
            digest = own(content=hashes.of_input(source.listing, source.version))
        case Download(written=url, sha256=sha256):
            digest = own(url=url, sha256=sha256)
        case None:
            digest = own()
    return hashes.of_source(digest, source.listing)


def _varying(attributes: Iterable[dict[str, str]], rules: Sequence[Rules]) -> list[str]:
    """Return the variables that take more than one value within some application. Derived ones come last."""
    first: dict[tuple[str, str], str] = {}
    varying = {
        name: None
        for case in attributes
        for name, value in case.items()
        if first.setdefault((case["application"], name), value) != value and name != "tool"
    }
    order = {name: index for index, (_, name) in enumerate(first)}
    derived = {name for each in rules for name in each.derived}
    return sorted(varying, key=lambda name: (name in derived, order[name]))


def _hashed(options: Iterable[str]) -> list[str]:
    """Return the scheduler's options that can change a result."""
    return list(filter(None, map(without_account, options)))
