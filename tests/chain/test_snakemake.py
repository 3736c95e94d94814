"""The workflow on its own. This also pins the behaviour of Snakemake that it rests on."""

import pytest

from support import ROOT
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

    def call(*arguments, profile="local", code=0):
        start = [
            BIN / "snakemake",
            "--snakefile",
            ROOT / "Snakefile",
            "--profile",
            ROOT / "profiles" / profile,
        ]
        return project.call([*start, *arguments, "--config", "study=s.yaml"], code)

    return call


def test_it_does_the_same_work_with_the_same_checks_and_exit_code(project, snakemake):
    snakemake()
    assert project.trace(clear=True) == ["1.10"] * 3
    assert project.statuses() == {"passed": 3, "skipped": 1}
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


def test_a_dry_run_and_the_graph_write_nothing(project, snakemake):
    graph = snakemake("--dag").out
    for rule in ("fetch", "configure", "build", "run", "profile", "report"):
        assert f'label = "{rule}' in graph
    assert "dry-run" in snakemake("-n").text
    assert "dry-run" in project.perfstudy("run", "s.yaml", "--", "-n").text
    assert not project.results.exists()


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
