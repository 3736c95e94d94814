"""From a case to its build, its layers and its runs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from perfstudy.plan import allocation
from perfstudy.plan.cases import Case
from perfstudy.plan.inputs import Inputs
from perfstudy.plan.steps import Build, Layer, PlannedCase, Run, Stack, digest_of, words
from perfstudy.spec.application import Application, Need, with_needs
from perfstudy.spec.environment import Block
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import COUNTS, DERIVED
from perfstudy.spec.selector import selects
from perfstudy.spec.shell import mentioned
from perfstudy.spec.tool import Tool


class Planner:
    def __init__(self, machine: Machine, identity: str, inputs: Inputs, varying: list[str]) -> None:
        self._machine, self._inputs = machine, inputs
        self._identity = identity  # of the machine, as far as it can change a result
        self._varying = varying  # the variables that labels show
        self._builds: dict[str, Build] = {}
        self._built_for: dict[tuple[object, ...], Build] = {}
        self._stacks: dict[tuple[object, ...], Stack] = {}

    def planned(self, case: Case, rules: int, time_limit: float) -> PlannedCase:
        application, tool = case.application, case.tool
        build = None
        if application.has_build:
            build = self._build(application, case, tool if tool and tool.build else None)
        options = {
            str(name): case.attributes[name] for name in (*case.toolchain.options, *application.options)
        }
        source = build.source if build else self._inputs.source(application, options)
        launcher = allocation.launcher_for(self._machine, case.toolchain, int(case.variables["ranks"]))
        stack = self._stack(application, case, tool, None)
        return PlannedCase(
            **vars(case),
            rules=rules,
            source=source,
            build=build,
            stack=stack,
            launcher=launcher,
            time_limit=time_limit,
        )

    def runs(self, case: PlannedCase, repeats: int) -> list[Run]:
        scheduler = self._machine.scheduler
        application, tool = case.application, case.tool
        needs = tuple(step for step in (case.build or case.source, *case.stack.needs) if step)
        shared = digest_of(
            machine=self._identity,
            application=application.name,
            commands=[application.prepare, application.run, application.finish],
            variables={**case.variables, **case.tool_variables},
            stack=case.stack.meaning,
            needs=[step.digest for step in needs],
            launcher=case.launcher,
            options=scheduler and [*scheduler.options, *(tool.scheduler_options if tool else ())],
            exclusive=scheduler and scheduler.exclusive,
            tool=tool and [tool.name, tool.prepare, tool.wrap, tool.process],
        )
        title = f"{application.name}{words(case.attributes, self._varying)}"
        if tool:
            return [Run(shared, f"{title} under {tool.name}", needs, case, 1)]
        return [
            Run(digest_of(case=shared, repeat=repeat), f"{title} repeat {repeat}", needs, case, repeat)
            for repeat in range(1, repeats + 1)
        ]

    def _build(self, application: Application, case: Case, tool: Tool | None) -> Build:
        """`tool` is given only if it needs a build of its own."""
        names = [
            "toolchain",
            *case.toolchain.options,
            *application.options,
            *(tool.options if tool else ()),
        ]
        variables = {str(name): case.attributes[name] for name in names}
        stack = self._stack(application, case, tool, variables)
        key = (id(application), id(tool), id(stack), *variables.values())
        if key in self._built_for:
            return self._built_for[key]
        source = self._inputs.source(application, variables)
        scheduler = self._machine.scheduler
        digest = digest_of(
            machine=self._identity,
            application=application.name,
            commands=[application.configure, application.build],
            in_source=application.in_source,
            variables=variables,
            source=source and source.digest,
            stack=stack.meaning,
            options=scheduler and scheduler.build_on == "compute" and scheduler.options,
            tool=tool
            and tool.build
            and [tool.name, tool.build.flags, tool.build.env, tool.build.configure_env],
        )
        # What it needs is in the hash through the stack, and their blocks may name their own options.
        variables |= {
            name: value
            for step in stack.needs
            if isinstance(step, Build)
            for name, value in step.variables.items()
        }
        label = f"build of {application.name}{words(variables, self._varying)}"
        label += f" for {tool.name}" if tool else ""
        needs = tuple(step for step in (source, *stack.needs) if step)
        build = Build(digest, label, needs, application, tool, variables, source, stack)
        self._built_for[key] = self._builds.setdefault(digest, build)
        return self._built_for[key]

    def _stack(
        self, application: Application, case: Case, tool: Tool | None, options: Mapping[str, str] | None
    ) -> Stack:
        """With `options`, the stack of a build, which sees nothing else."""
        needs = [*application.needs, *(tool.needs if tool else ())]
        installs = self._installs(needs, case)
        blocks: list[tuple[str, Block, Build | None]] = [
            (f"toolchain {case.attributes['toolchain']}", case.toolchain, None)
        ]
        blocks += [(build.application.name, build.application, build) for build in installs]
        blocks += [(application.name, application, None)]
        unload = tuple(str(rule.module) for rule in case.conflicts if tool and rule.fix)
        paths = [
            text
            for block in (*(block for _, block, _ in blocks), tool)
            if block
            for text in (block.conda or "", *block.files.values())
        ]
        depends = [case.attributes.get(name) for text in paths for name in sorted(mentioned(text))]
        key = (
            id(application),
            id(case.toolchain),
            id(tool),
            options is None,
            *map(id, installs),
            unload,
            *depends,
        )
        if key not in self._stacks:
            commands = None if options is None else f"{application.configure}\n{application.build}"
            unseen = (
                set()
                if options is None
                else {*case.attributes, *COUNTS, *DERIVED, "profile"} - {*options, "cpu"}
            )
            layers = [
                self._layer(title, block, case, unseen, commands, install) for title, block, install in blocks
            ]
            if tool:
                layers += [
                    Layer("conflict fixes", unload=unload),
                    self._layer(tool.name, tool, case, unseen, commands, None),
                ]
            present = {build.application.name for build in installs}
            absent = tuple(needed.name for needed in with_needs(needs) if needed.name not in present)
            self._stacks[key] = Stack(
                tuple(layers), absent, digest_of(layers=[layer.meaning for layer in layers])
            )
        return self._stacks[key]

    def _installs(self, needs: Iterable[Need], case: Case) -> list[Build]:
        """The builds of all that is needed, each after what it needs itself."""
        found: dict[Build, None] = {}
        for need in needs:
            if selects(need.when, case.attributes):
                build = self._build(need.application, case, None)
                found |= dict.fromkeys(layer.install for layer in build.stack.layers if layer.install)
                found[build] = None
        return list(found)

    def _layer(
        self,
        title: str,
        block: Block,
        case: Case,
        unseen: set[str],
        commands: str | None,
        install: Build | None,
    ) -> Layer:
        """A build skips an entry that names what it cannot see, and a file that nothing in it names."""
        if install:  # a needed application's own block is written in terms of its own options
            unseen = unseen - set(install.variables)
        unseen = unseen | (set(block.parameters) if install else set())
        unseen |= {name for name, path in block.files.items() if mentioned(path) & unseen}

        def sees(text: str) -> bool:
            return not mentioned(text) & unseen

        layer = Layer(
            title,
            self._inputs.environment(block.conda, case.attributes)
            if block.conda and sees(block.conda)
            else None,
            tuple(filter(sees, block.modules)),
            block.setup if sees(block.setup) else "",
            {name: value for name, value in block.env.items() if sees(value)},
            install=install,
        )
        named = mentioned("\n".join([commands or "", *layer.modules, layer.setup, *layer.env.values()]))
        wanted = [name for name in block.files if name not in unseen and (commands is None or name in named)]
        return replace(
            layer, files={name: self._inputs.file(block.files[name], case.attributes) for name in wanted}
        )
