"""Turns a case into its builds and runs, and computes their hashes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from perfstudy.plan import allocation, outside
from perfstudy.plan.cases import Case
from perfstudy.plan.decks import Deck, Decks
from perfstudy.plan.inputs import Inputs
from perfstudy.plan.steps import Build, Container, Layer, Outside, PlannedCase, Run, Stack, digest_of, words
from perfstudy.spec.application import Application, Need, with_needs
from perfstudy.spec.environment import Block
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import BIND, OF_A_NODE, PER_NODE, prefix_variable
from perfstudy.spec.privacy import without_account
from perfstudy.spec.selector import selects
from perfstudy.spec.shell import mentioned
from perfstudy.spec.tool import Tool


class Planner:
    def __init__(self, machine: Machine, identity: str, inputs: Inputs, varying: list[str]) -> None:
        self._machine, self._inputs = machine, inputs
        self._identity = identity  # a hash of the machine's name and hardware
        self._varying = varying  # the variables that labels show
        self.decks = Decks()
        self._builds: dict[str, Build] = {}
        self._built_for: dict[tuple[object, ...], Build] = {}
        self._stacks: dict[tuple[object, ...], Stack] = {}
        self._outsides: dict[tuple[object, ...], Outside] = {}

    def planned(self, case: Case, rules: tuple[int, ...], limit: float) -> PlannedCase:
        application, tool = case.application, case.tool
        build = None
        if application.has_build:
            build = self._build(application, case, tool if tool and tool.build else None, None)
        source = (
            build.source
            if build
            else self._inputs.source(application, _options(case, application), case.commit)
        )
        launcher = allocation.launcher_for(self._machine, case)
        stack = self._stack(application, case, tool, None, None)
        return PlannedCase(
            **vars(case),
            rules=rules,
            source=source,
            build=build,
            stack=stack,
            launcher=launcher,
            time_limit=limit,
            decks=self._filled(case, stack, [*["source"] * bool(source), *["build", "prefix"] * bool(build)]),
        )

    def _filled(self, case: Case, stack: Stack, paths: list[str]) -> dict[str, Deck]:
        if not case.application.templates:
            return {}
        files = {name: file.path for layer in stack.layers for name, file in layer.files.items()}
        paths += [prefix_variable(each.name) for each in with_needs(case.application.needs)]
        values = {
            **case.attributes,
            **allocation.implied_variables(self._machine, case),
            **self._machine.node_values,
        }
        return {
            str(name): self.decks.of(entry, values, files, paths)
            for name, entry in case.application.templates.items()
        }

    def runs(self, case: PlannedCase, repeats: int) -> list[Run]:
        scheduler = self._machine.scheduler
        application, tool = case.application, case.tool
        needs = tuple(step for step in (case.build or case.source, *case.stack.needs) if step)
        shared = digest_of(
            machine=self._identity,
            application=application.name,
            commands=[application.prepare, application.run, application.finish],
            variables={
                name: value
                for name, value in (case.variables | case.tool_variables).items()
                if name != PER_NODE and (name != BIND or case.bind != "default")
            },
            stack=case.stack.digest,
            needs=[step.digest for step in needs],
            launcher=case.launcher,
            options=scheduler and _hashed([*scheduler.options, *(tool.scheduler_options if tool else ())]),
            exclusive=scheduler and scheduler.exclusive,
            tool=tool and [tool.name, tool.prepare, tool.wrap, tool.process],
            decks={name: deck.portable for name, deck in case.decks.items()},
            warmup=case.warmup,
        )
        commands = (application.prepare, application.finish, *((tool.prepare, tool.process) if tool else ()))
        found = self._outside("runs", case.stack, case.attributes, commands, application.run)

        def hashes(shared: str) -> Iterator[str]:
            return (shared if tool else digest_of(case=shared, repeat=n) for n in range(1, repeats + 1))

        shared = self._inputs.names.choose("runs", shared, found, hashes)
        title = f"{application.name}{words(case.attributes, self._varying)}"
        return [
            Run(
                digest,
                f"{title} {f'under {tool.name}' if tool else f'repeat {n}'}",
                needs,
                case,
                n,
                outside=found,
                passwords=self._inputs.passwords,
            )
            for n, digest in enumerate(hashes(shared), 1)
        ]

    def _outside(
        self, kind: str, stack: Stack, variables: Mapping[str, str], commands: tuple[str, ...], run: str = ""
    ) -> Outside:
        names = outside.relevant(stack, commands, run)
        key = (kind, stack, commands, run, variables["toolchain"], *map(variables.get, names))
        if key not in self._outsides:
            scheduler = self._machine.scheduler
            request = (
                without_account(scheduler.request)
                if scheduler and allocation.is_submitted(self._machine, kind)
                else ""
            )
            self._outsides[key] = outside.find(stack, variables, commands, run, request, self._inputs)
        return self._outsides[key]

    def _build(
        self, application: Application, case: Case, tool: Tool | None, inside: Container | None
    ) -> Build:
        """`tool` is given only if it needs a build of its own, and `inside` by what needs this build."""
        if application.shared:
            case, inside = self._with_first_toolchain(case), None
        variables = {"toolchain": case.attributes["toolchain"], **_options(case, application, tool)}
        stack = self._stack(application, case, tool, variables, inside)
        revision = {
            name: case.variables[name]
            for name in [case.commit_variable]
            if name and application is case.application
        }
        key = (id(application), id(tool), id(stack), *variables.values(), *revision.values())
        if key in self._built_for:
            return self._built_for[key]
        source = self._inputs.source(application, variables, case.commit if revision else "")
        scheduler, own = self._machine.scheduler, tool and tool.build
        digest = digest_of(
            machine=self._identity,
            application=application.name,
            commands=[application.configure, application.build],
            in_source=application.in_source,
            variables=variables,
            source=source and source.digest,
            stack=stack.digest,
            options=scheduler and scheduler.build_on == "compute" and _hashed(scheduler.options),
            tool=tool and own and [tool.name, own.flags, own.env, own.configure_env],
        )
        variables |= revision  # the source's hash stands for it
        # The layers of needed applications may use their options, which the stack has already hashed.
        for step in stack.needs:
            variables |= step.variables if isinstance(step, Build) else {}
        found = self._outside("builds", stack, variables, (application.configure, application.build))
        digest = self._inputs.names.choose("builds", digest, found)
        shown = (name for name in self._varying if name != "toolchain" or not application.shared)
        label = f"build of {application.name}{words(variables, shown)}"
        label += f" for {tool.name}" if tool else ""
        needs = tuple(step for step in (source, *stack.needs) if step)
        build = Build(
            digest,
            label,
            needs,
            application,
            tool,
            variables,
            source,
            stack,
            outside=found,
            passwords=self._inputs.passwords,
        )
        self._built_for[key] = self._builds.setdefault(digest, build)
        return self._built_for[key]

    def _with_first_toolchain(self, case: Case) -> Case:
        name, toolchain = next(iter(self._machine.all_toolchains.items()))
        attributes = {**case.attributes, **toolchain.variables, "toolchain": str(name)}
        return replace(case, toolchain=toolchain, attributes=attributes)

    def _container(self, case: Case, *blocks: Block | None) -> Container | None:
        """The last block that names one decides."""
        entry = next((block.container for block in reversed(blocks) if block and block.container), None)
        return self._inputs.container(entry, case.attributes) if entry else None

    def _stack(
        self,
        application: Application,
        case: Case,
        tool: Tool | None,
        options: Mapping[str, str] | None,
        inside: Container | None,
    ) -> Stack:
        """Return the layers of a run, or with `options` those of a build, which sees no other variable."""
        needs = [*application.needs, *(tool.needs if tool else ())]
        container = (
            self._container(case, application, tool) or inside or self._container(case, case.toolchain)
        )
        installs = self._installs(needs, case, container)
        unload = tuple(str(rule.module) for rule in case.conflicts if tool and rule.fix)
        blocks = [case.toolchain, *(build.application for build in installs), application, tool]
        paths = [text for block in blocks if block for text in (block.conda or "", *block.files.values())]
        values = [case.attributes.get(name) for text in paths for name in sorted(mentioned(text))]
        key = (*map(id, blocks), *installs, options is None, unload, container, *values)
        if key not in self._stacks:
            layer = partial(self._layer, case, set(), None)
            if options is not None:
                unseen = {*case.attributes, *OF_A_NODE, "profile"} - {*options, "cpu"}
                layer = partial(self._layer, case, unseen, f"{application.configure}\n{application.build}")
            layers = [
                layer(f"toolchain {case.attributes['toolchain']}", case.toolchain),
                *(layer(build.application.name, build.application, build) for build in installs),
                layer(application.name, application),
                *([Layer("conflict fixes", unload=unload), layer(tool.name, tool)] if tool else ()),
                *([Layer("container", container=container)] if container else ()),
            ]
            present = {build.application.name for build in installs}
            absent = tuple(needed.name for needed in with_needs(needs) if needed.name not in present)
            self._stacks[key] = Stack(tuple(layers), absent)
        return self._stacks[key]

    def _installs(self, needs: Iterable[Need], case: Case, inside: Container | None) -> list[Build]:
        """Return the builds of the needed applications, in dependency order."""
        found: dict[Build, None] = {}
        for need in needs:
            if selects(need.when, case.attributes):
                build = self._build(need.application, case, None, inside)
                if not need.application.shared:  # what made it is of another toolchain
                    found |= dict.fromkeys(layer.install for layer in build.stack.layers if layer.install)
                found[build] = None
        return list(found)

    def _layer(
        self,
        case: Case,
        unseen: set[str],
        commands: str | None,
        title: str,
        block: Block,
        install: Build | None = None,
    ) -> Layer:
        """Leave out entries that use an `unseen` variable. Given a build's `commands`, also unused files."""
        if install:  # a needed application's block sees its options, but not its parameters
            unseen = (unseen - set(install.variables)) | set(block.parameters)
            if install.application.shared:
                block = block.model_copy(update={"conda": None, "modules": [], "setup": ""})
        unseen = unseen | {name for name, path in block.files.items() if mentioned(path) & unseen}

        def sees(text: str) -> bool:
            return not mentioned(text) & unseen

        conda = (
            self._inputs.environment(block.conda, case.attributes)
            if block.conda and sees(block.conda)
            else None
        )
        modules, setup = tuple(filter(sees, block.modules)), block.setup if sees(block.setup) else ""
        env = {str(name): value for name, value in block.env.items() if sees(value)}
        named = mentioned("\n".join([commands or "", *modules, setup, *env.values()]))
        wanted = [name for name in block.files if name not in unseen and (commands is None or name in named)]
        files = {str(name): self._inputs.file(block.files[name], case.attributes) for name in wanted}
        return Layer(title, conda, modules, setup, env, files, install)


def _hashed(options: Iterable[str]) -> list[str]:
    """Return the scheduler's options that can change a result."""
    return list(filter(None, map(without_account, options)))


def _options(case: Case, *blocks: Block | None) -> dict[str, str]:
    """Return the case's values for the options of its toolchain and the blocks, and others that they use."""
    names: list[str] = [name for block in (case.toolchain, *blocks) if block for name in block.options]
    for block in blocks if case.undeclared else ():
        names += [
            name for name in case.undeclared if isinstance(block, Application) and name in block.built_with
        ]
    return {str(name): str(case.attributes[name]) for name in names}
