"""The workflow under plain `snakemake`, with the flags that its users type."""

import base64
import re
from functools import partial

import pytest

from support import ROOT, code_blocks, workflow
from support.project import BIN

pytestmark = pytest.mark.slow

STUDY = """
    application:
      name: app
      source: {path: src}
      configure: "true"
      build: "true"
      parameters: {version: 1.10}
      run: echo $version >> $TRACE
      checks: {absent: never}
    repeats: 2
    tools:
      - {name: present, wrap: env}
      - {tool: {name: absent, probe: "false", wrap: "false"}, optional: true}
"""


@pytest.fixture
def snakemake(project):
    project.write("s.yaml", STUDY)
    project.write("src/file", "")
    return partial(workflow.snakemake, project)


def attempts(project, kind):
    return len([*project.results.glob(f"store/local/{kind}/*/record")])


def test_it_does_the_same_work_as_perfstudy_run(project, snakemake):
    snakemake()
    assert project.trace() == ["1.10"] * 3
    assert project.statuses() == {"passed": 3, "skipped": 1}


def test_a_changed_check_fails_it_without_a_new_run(project, snakemake):
    project.perfstudy("run", "s.yaml")
    project.trace(clear=True)
    project.edit("s.yaml", "absent: never", "contains: never")
    snakemake(code=1)
    assert project.statuses() == {"wrong": 3, "skipped": 1}
    assert project.trace() == []


def test_a_failure_still_writes_the_report_and_keeps_its_log(project, snakemake):
    project.edit("s.yaml", 'build: "true"', "build: echo no luck; false")
    snakemake(code=1)
    assert project.statuses()["blocked"] == 3
    (log,) = project.results.glob("store/local/builds/*/log")
    assert "no luck" in log.read_text()


def test_the_graph_shows_every_rule(snakemake):
    graph = snakemake("--dag").out
    for rule in ("fetch", "configure", "build", "run", "profile", "report"):
        assert f'label = "{rule}' in graph


def test_a_dry_run_creates_no_results(project):
    project.write("s.yaml", STUDY)
    project.write("src/file", "")
    assert "dry-run" in project.perfstudy("run", "s.yaml", "--", "-n").text
    assert not project.results.exists()


def test_only_looking_changes_nothing_in_the_results(project, snakemake):
    """Judging would save a lost profile again, and planning the checksum of a touched file."""

    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in project.results.rglob("*")}

    raw = ROOT / "tests/readers/fixtures/perf/perf.0.stacks"
    project.edit("s.yaml", "wrap: env}", f"wrap: env, reader: perf, process: cp {raw} $profile}}")
    project.edit("s.yaml", "- {tool: {name: absent", "#")
    project.perfstudy("run", "s.yaml")
    (normal_form,) = project.results.glob("store/local/runs/*/profile.json")
    normal_form.unlink()
    (project.folder / "src/file").touch()
    before = state()
    for flags in (["-n"], ["-n", "--forceall"], ["--dag"], ["--summary"]):
        snakemake(*flags)
        assert state() == before, flags


def test_settings_come_in_a_file_and_stay_as_typed(project, snakemake):
    project.write("mine.yaml", {"set": ["version=2.50", "repeats=1"], "only": ["tool=none"]})
    snakemake("--configfile", "mine.yaml")
    assert project.trace() == ["2.50"]


def test_bad_input_gets_the_same_message(project, snakemake):
    project.edit("s.yaml", "repeats", "repeat")
    assert 's.yaml:9: "repeat" is not a known key' in snakemake(code=2).err


def test_a_machine_with_a_scheduler_is_not_run_on_its_login_node(project, snakemake):
    project.edit("s.yaml", "repeats", "machines: {name: big, scheduler: {kind: slurm}}\nrepeats")
    assert "Use profiles/slurm" in snakemake(code=2).err
    assert project.trace() == []


@pytest.mark.parametrize("target", ["report.html", "summary.csv"])
def test_an_output_as_the_target_is_written_by_the_report_rule(project, snakemake, target):
    project.edit("s.yaml", "- {tool: {name: absent", "#")  # a skipped tool is probed again every time
    assert "rule report:" in snakemake(f"results/s/{target}").err
    assert project.statuses() == {"passed": 3}
    assert "Nothing to be done" in snakemake(f"results/s/{target}").err
    (project.results / "s" / target).unlink()
    snakemake(f"results/s/{target}")
    assert (project.results / "s" / target).stat().st_size
    assert len(project.trace()) == 3


def test_the_graph_shows_the_steps_of_a_finished_study(project, snakemake):
    project.edit("s.yaml", "- {tool: {name: absent", "#")
    project.perfstudy("run", "s.yaml")
    graph = snakemake("--dag").out
    done = re.findall(r'label = "(\w+).*dashed', graph)
    assert sorted(done) == ["build", "configure", "fetch", "profile", "report", "run", "run", "verdict"]


def test_the_summary_tells_finished_steps_from_missing_ones(project, snakemake):
    project.perfstudy("run", "s.yaml")
    project.edit("s.yaml", "repeats: 2", "repeats: 3")
    rows = [line.split("\t") for line in snakemake("--summary").out.splitlines()]
    states = {row[0].split("/")[-1][:12]: row[-2:] for row in rows if "/run/" in row[0]}
    assert states == {
        "app-repeat-1": ["ok", "no update"],
        "app-repeat-2": ["ok", "no update"],
        "app-repeat-3": ["missing", "update pending"],
    }


def test_until_build_stops_there_and_passes(project, snakemake):
    snakemake("--until", "build")
    assert (attempts(project, "builds"), project.trace()) == (1, [])
    snakemake()
    assert (attempts(project, "builds"), len(project.trace())) == (1, 3)


def test_forcing_makes_new_attempts_and_keeps_the_earlier_ones(project, snakemake):
    snakemake()
    first = {path: path.read_bytes() for path in project.results.glob("store/local/*/*/record")}
    snakemake("--forcerun", "run")
    assert [attempts(project, kind) for kind in ("sources", "builds", "runs")] == [1, 1, 5]
    snakemake("--forceall")
    assert [attempts(project, kind) for kind in ("sources", "builds", "runs")] == [2, 2, 8]
    assert {path: path.read_bytes() for path in first} == first
    assert project.rows("runs")[0]["folder"].endswith(".3")


def test_markers_never_decide_what_is_done(project, snakemake):
    snakemake()
    snakemake("--delete-all-output")
    assert not (project.results / "s/report.html").exists()
    snakemake()
    assert len(project.trace(clear=True)) == 3
    next(project.results.glob("store/local/runs/*repeat-1*/record")).unlink()
    snakemake()
    assert len(project.trace()) == 1


def test_snakemakes_report_holds_ours_and_the_tables(project, snakemake):
    snakemake()
    snakemake("--report", "out.html")
    page = (project.folder / "out.html").read_text()
    embedded = [base64.b64decode(data) for data in re.findall(r"filename=[\w.]+;base64,([\w+/=]+)", page)]
    for name in ("report.html", "summary.csv", "runs.csv"):
        assert (project.results / "s" / name).read_bytes() in embedded


def test_the_linter_finds_nothing(snakemake):
    assert "in a good condition" in snakemake("--lint").text


def test_it_works_without_hooks(project, snakemake):
    snakemake("--no-hooks")
    assert project.statuses() == {"passed": 3, "skipped": 1}


def test_without_hooks_a_failure_is_still_reported(project, snakemake):
    project.edit("s.yaml", "echo $version", "false")
    snakemake("--no-hooks", code=1)
    assert project.statuses() == {"failed": 3, "skipped": 1}


def test_an_expected_failure_passes(project, snakemake):
    project.edit("s.yaml", 'build: "true"', 'build: "false"')
    project.edit("s.yaml", "repeats", "expect: {status: blocked}\nrepeats")
    project.edit("s.yaml", "- {tool: {name: absent", "#")
    snakemake()
    assert project.statuses() == {"blocked": 3}


def test_the_module_of_the_docs_works_from_another_folder(project):
    (example,) = (text for language, text in code_blocks(ROOT / "docs/snakemake.md") if language == "python")
    project.write("Snakefile", example)
    project.write("mine.yaml", STUDY)
    project.write("src/file", "")
    for _ in range(2):
        project.call([BIN / "snakemake", "--cores", "all", "--keep-going"])
    assert (project.folder / "medians.csv").read_text().startswith("metric,median\nwall_time,")
    assert len(project.trace()) == 3


def test_a_target_that_needs_no_step_of_an_imported_study_is_free_of_its_limits(project):
    (example,) = (text for language, text in code_blocks(ROOT / "docs/snakemake.md") if language == "python")
    project.write("Snakefile", f'{example}\n\nrule other:\n    output: touch("other")\n')
    project.write("mine.yaml", STUDY)
    project.write("src/file", "")
    project.call([BIN / "snakemake", "other", "--cores", "1", "--retries", "2"])
    assert not project.results.exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--touch"],
        ["--retries", "2"],
        ["--groups", "run=all"],
        ["--set-threads", "run=1"],
        ["--max-threads", "1"],
    ],
    ids=" ".join,
)
def test_a_flag_that_cannot_work_is_refused_with_the_reason(project, snakemake, flags):
    assert re.search(rf"{flags[0]} .*(would|not needed).*Leave it out", snakemake(*flags, code=2).err)
    assert project.trace() == []


def test_a_machine_without_a_scheduler_is_not_submitted(snakemake):
    assert "has no scheduler" in snakemake(profile="slurm", code=2).err
