"""Which sources, builds and environment blocks a case needs. It names inputs, and reads none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from perfstudy.inputs.wanted import Named, Revision, Section, Wanted, WantedBash, WantedDeck, WantedSource
from perfstudy.plan import allocation
from perfstudy.plan.cases import Case
from perfstudy.spec.application import Application, Need, with_needs
from perfstudy.spec.environment import Block
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import OF_A_NODE, prefix_variable
from perfstudy.spec.parcel import Role
from perfstudy.spec.privacy import without_account
from perfstudy.spec.selector import selects
from perfstudy.spec.shell import mentioned
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Text
from perfstudy.store.layout import Kind


@dataclass(frozen=True, eq=False)
class StackOutline:
    sections: tuple[Section, ...]  # the toolchain's first
    installs: Mapping[Section, "BuildOutline"]  # the needed builds, each with the section of its block
    absent: tuple[str, ...]  # applications that only other cases need

    @cached_property
    def mentioned(self) -> frozenset[str]:
        texts = (text for each in self.sections for text in (*each.modules, each.setup, *each.env.values()))
        return mentioned("\n".join(texts))


@dataclass(frozen=True, eq=False)
class BuildOutline:
    application: Application
    tool: Tool | None  # set if this is a tool's own build
    options: Mapping[str, str]
    variables: Mapping[str, str]  # also the options of what it needs, which their sections may use
    revision: str  # that `gate` or `bisect` chose
    source: WantedSource | None
    stack: StackOutline
    bash: WantedBash


@dataclass(frozen=True, eq=False)
class CaseOutline:
    case: Case
    source: WantedSource | None
    build: BuildOutline | None
    stack: StackOutline
    bash: WantedBash
    decks: Mapping[str, WantedDeck]  # by the name of the file to write


class Outliner:
    """Cases that need the same get the same outline. `wanted` grows by all that they name."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.wanted: dict[Wanted, None] = {}
        self._sources: dict[tuple[object, ...], WantedSource] = {}
        self._builds: dict[tuple[object, ...], BuildOutline] = {}
        self._stacks: dict[tuple[object, ...], StackOutline] = {}
        self._bash: dict[tuple[object, ...], WantedBash] = {}

    def of(self, case: Case) -> CaseOutline:
        application, tool, revision = case.application, case.tool, self._revision(case)
        build = None
        if application.has_build:
            build = self._build(application, case, tool if tool and tool.build else None, None)
        source = build.source if build else self._source(application, _options(case, application), revision)
        stack = self._stack(application, case, tool, None, None)
        commands = [application.prepare, application.finish]
        if tool:
            commands += [tool.prepare, tool.process]
        bash = self._bash_of("runs", stack, case.attributes, tuple(commands), application.run, revision)
        made = ["source"] if source else []
        if build:
            made += ["build", "prefix"]
        return CaseOutline(case, source, build, stack, bash, self._decks(case, stack, made))

    def _revision(self, case: Case) -> Revision | None:
        if not case.commit:
            return None
        return Revision(case.commit, WantedSource.of(case.application, _options(case, case.application)))

    def _named(self, role: Role, entry: Text, case: Case) -> Named:
        named = Named.of(role, entry, case.attributes, self._revision(case))
        self.wanted[named] = None
        return named

    def _source(
        self, application: Application, options: Mapping[str, str], revision: Revision | None
    ) -> WantedSource | None:
        if not application.source and not application.fetch:
            return None
        key = (id(application), revision, *options.items())
        if key not in self._sources:
            self._sources[key] = WantedSource.of(application, options, revision)
            self.wanted[self._sources[key]] = None
        return self._sources[key]

    def _decks(self, case: Case, stack: StackOutline, made: list[str]) -> dict[str, WantedDeck]:
        if not case.application.templates:
            return {}
        files = {name: file for section in stack.sections for name, file in section.files.items()}
        paths = (*made, *(prefix_variable(each.name) for each in with_needs(case.application.needs)))
        implied = allocation.implied_variables(self._machine, case)
        values = {**case.attributes, **implied, **self._machine.node_values}
        decks = {
            str(name): WantedDeck(self._named("template", entry, case), values, files, paths)
            for name, entry in case.application.templates.items()
        }
        self.wanted.update(dict.fromkeys(decks.values()))
        return decks

    def _bash_of(
        self,
        kind: Kind,
        stack: StackOutline,
        variables: Mapping[str, str],
        commands: tuple[str, ...],
        run: str,
        revision: Revision | None,
    ) -> WantedBash:
        names = sorted(stack.mentioned.union(*map(mentioned, (*commands, run))))
        key = (kind, stack, commands, run, revision, variables["toolchain"], *map(variables.get, names))
        if key not in self._bash:
            scheduler, request = self._machine.scheduler, ""
            if scheduler and allocation.is_submitted(self._machine, kind):
                request = without_account(scheduler.request)
            self._bash[key] = WantedBash(stack.sections, variables, commands, run, request, revision)
            self.wanted[self._bash[key]] = None
        return self._bash[key]

    def _build(
        self, application: Application, case: Case, tool: Tool | None, inside: Named | None
    ) -> BuildOutline:
        """`tool` is given only if it needs a build of its own, and `inside` by what needs this build."""
        if application.shared:
            case, inside = self._with_first_toolchain(case), None
        options = {"toolchain": case.attributes["toolchain"], **_options(case, application, tool)}
        stack, revision = self._stack(application, case, tool, options, inside), self._revision(case)
        key = (id(application), id(tool), stack, revision, case.revision, *options.values())
        if key not in self._builds:
            variables = dict(options)
            if case.commit_variable and application is case.application:
                variables[case.commit_variable] = case.commit
            for needed in stack.installs.values():
                variables |= needed.variables
            source = self._source(application, options, revision)
            commands = (application.configure, application.build)
            bash = self._bash_of("builds", stack, variables, commands, "", revision)
            outline = BuildOutline(application, tool, options, variables, case.revision, source, stack, bash)
            self._builds[key] = outline
        return self._builds[key]

    def _with_first_toolchain(self, case: Case) -> Case:
        name, toolchain = next(iter(self._machine.all_toolchains.items()))
        attributes = {**case.attributes, **toolchain.variables, "toolchain": str(name)}
        return replace(case, toolchain=toolchain, attributes=attributes)

    def _container(self, case: Case, *blocks: Block | None) -> Named | None:
        """The last block that names one decides."""
        entry = next((block.container for block in reversed(blocks) if block and block.container), None)
        return self._named("container", entry, case) if entry else None

    def _stack(
        self,
        application: Application,
        case: Case,
        tool: Tool | None,
        options: Mapping[str, str] | None,
        inside: Named | None,
    ) -> StackOutline:
        """Return the sections of a run, or with `options` those of a build, which sees no other variable."""
        needs = [*application.needs, *(tool.needs if tool else ())]
        container = (
            self._container(case, application, tool) or inside or self._container(case, case.toolchain)
        )
        builds = self._installs(needs, case, container)
        unload = tuple(str(rule.module) for rule in case.conflicts if tool and rule.fix)
        blocks = [case.toolchain, *(build.application for build in builds), application, tool]
        paths = [text for block in blocks if block for text in (block.conda or "", *block.files.values())]
        values = [case.attributes.get(name) for text in paths for name in sorted(mentioned(text))]
        key = (*map(id, blocks), *builds, options is None, unload, container, self._revision(case), *values)
        if key not in self._stacks:
            unseen, commands = set[str](), None
            if options is not None:
                unseen = {*case.attributes, *OF_A_NODE, "profile"} - {*options, "cpu"}
                commands = f"{application.configure}\n{application.build}"
            section = partial(self._section, case, unseen, commands)
            sections = [section(f"toolchain {case.attributes['toolchain']}", case.toolchain)]
            installs = {section(each.application.name, each.application, each): each for each in builds}
            sections += [*installs, section(application.name, application)]
            if tool:
                sections += [Section("conflict fixes", unload=unload), section(tool.name, tool)]
            if container:
                sections.append(Section("container", container=container))
            present = {build.application.name for build in builds}
            absent = tuple(needed.name for needed in with_needs(needs) if needed.name not in present)
            self._stacks[key] = StackOutline(tuple(sections), installs, absent)
        return self._stacks[key]

    def _installs(self, needs: Iterable[Need], case: Case, inside: Named | None) -> list[BuildOutline]:
        """Return the builds of the needed applications, in dependency order."""
        found: dict[BuildOutline, None] = {}
        for need in needs:
            if selects(need.when, case.attributes):
                build = self._build(need.application, case, None, inside)
                if not need.application.shared:  # the needs of a shared one were built by another toolchain
                    found |= dict.fromkeys(build.stack.installs.values())
                found[build] = None
        return list(found)

    def _section(
        self,
        case: Case,
        unseen: set[str],
        commands: str | None,
        title: str,
        block: Block,
        install: BuildOutline | None = None,
    ) -> Section:
        """Leave out entries that use an `unseen` variable. Given a build's `commands`, also unused files."""
        if install:  # a needed application's block sees its options, but not its parameters
            unseen = (unseen - set(install.variables)) | set(block.parameters)
            if install.application.shared:
                block = block.model_copy(update={"conda": None, "modules": [], "setup": ""})
        unseen = unseen | {name for name, path in block.files.items() if mentioned(path) & unseen}

        def sees(text: str) -> bool:
            return not mentioned(text) & unseen

        conda = self._named("environment", block.conda, case) if block.conda and sees(block.conda) else None
        modules, setup = tuple(filter(sees, block.modules)), block.setup if sees(block.setup) else ""
        env = {str(name): value for name, value in block.env.items() if sees(value)}
        used = mentioned("\n".join([commands or "", *modules, setup, *env.values()]))
        names = [name for name in block.files if name not in unseen and (commands is None or name in used)]
        files = {str(name): self._named("file", block.files[name], case) for name in names}
        return Section(title, conda, modules, setup, env, files)


def _options(case: Case, *blocks: Block | None) -> dict[str, str]:
    """Return the case's values for the options of its toolchain and the blocks, and others that they use."""
    names: list[str] = [name for block in (case.toolchain, *blocks) if block for name in block.options]
    for block in blocks:
        if case.undeclared and isinstance(block, Application):
            names += [name for name in case.undeclared if name in block.built_with]
    return {str(name): str(case.attributes[name]) for name in names}
