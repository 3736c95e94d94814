"""Each use of Snakemake beyond its public API. A failure here names what a new Snakemake has changed."""

import ast
import json

import pytest

from support import ROOT
from support.project import BIN

SNAKEFILE = """
    import json, os
    from contextlib import contextmanager
    from perfstudy.campaign.wiring import internals

    def note(**facts):
        with open(os.environ["TRACE"], "a") as trace:
            print(json.dumps(facts), file=trace)

    note(driver=internals.is_driver(workflow), module=internals.is_module(workflow), read_by=os.getpid())

    @contextmanager
    def drawing():
        executor = internals.executor(workflow)
        refusals = internals.refusals(workflow, runs_are_local=True) if executor else []
        note(
            cores=internals.cores(workflow),
            executor=executor,
            forced=sorted(map(os.path.basename, internals.forced_outputs(workflow))),
            refused=[reason.split()[0] for reason in refusals],
        )
        if "force" in config:
            internals.force(workflow, "made")
        if "adjust" in config:
            internals.adjust(workflow, stock=False, most_threads=7)
        note(order="before")
        yield
        note(order="after", needed=[internals.has_outputs_in(workflow, Path(n)) for n in (".", "other")])

    if internals.is_driver(workflow):
        internals.around_the_graph(workflow, drawing)

    rule one:
        input: lambda _: note(order="asked") or []
        output: touch("{name,made}")
        threads: 7
        run: note(threads=threads, run_by=os.getpid(), limited=bool(workflow.scheduler.job_rate_limiter))
"""


@pytest.fixture
def facts(project):
    project.write("Snakefile", SNAKEFILE)

    def call(*arguments, code=0):
        project.call([BIN / "snakemake", "made", "--cores=2", *arguments], code)
        lines = [json.loads(line) for line in project.trace(clear=True)]
        return {key: [line[key] for line in lines if key in line] for line in lines for key in line}

    return call


@pytest.mark.slow
def test_by_default_a_job_reads_the_snakefile_again_in_its_own_process(facts):
    found = facts()
    assert (found["driver"], found["module"]) == ([True, False], [False, False])
    assert [found[key][0] for key in ("cores", "executor", "forced", "refused")] == [2, "local", [], []]
    assert found["threads"] == [2]


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-n", "--dag", "--summary"])
def test_the_graph_is_drawn_within_our_context(facts, flag):
    found = facts(flag)
    assert (found["order"], found["needed"]) == (["before", "asked", "after"], [[True, False]])


@pytest.mark.slow
def test_adjusting_keeps_jobs_in_the_driver_without_a_rate_limit(facts):
    found = facts("--config", "adjust=1")
    assert (found["run_by"], found["limited"]) == (found["read_by"], [False])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "forced"),
    [(["--forcerun", "one"], "{name,made}"), (["--forceall"], "{name,made}"), (["--force"], "made")],
)
def test_forced_outputs_are_found_in_a_dry_run(facts, flags, forced):
    found = facts("-n", *flags)
    assert (found["executor"][0], found["forced"][0][-1]) == ("", forced)


@pytest.mark.slow
def test_a_forced_output_is_made_again(project, facts):
    project.write("made", "")
    assert "run_by" not in facts()
    assert "run_by" in facts("--config", "force=1")


@pytest.mark.slow
def test_flags_are_seen(facts):
    found = facts("--touch", "--retries=1", "--groups", "one=g", "--max-threads=1", code=None)
    assert found["refused"][0] == ["--touch", "--retries", "--groups", "--max-threads"]
    found = facts("--shared-fs-usage", "input-output", "persistence", "-e", "packed", "-j1", code=None)
    assert found["refused"][0] == ["--default-storage-provider"]


@pytest.mark.slow
def test_a_module_knows_that_it_is_one(project, facts):
    project.write("inner.smk", SNAKEFILE)
    project.write("Snakefile", 'module inner:\n    snakefile: "inner.smk"\nuse rule * from inner')
    assert facts("-n")["module"] == [True]


def test_no_other_module_imports_what_snakemake_keeps_to_itself():
    public = {"api", "exceptions", "io", "settings", "settings.enums"}
    imported = {
        (path.name, node.module.removeprefix("snakemake."))
        for path in (ROOT / "workflow").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "snakemake"
    }
    assert {name for name, module in imported if module not in public} == {"internals.py"}
