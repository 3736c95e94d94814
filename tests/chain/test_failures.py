"""One failure stops nothing else, is named, and is all that the same command redoes."""

from pathlib import Path

import pytest

from support import missing
from support.project import BIN

pytestmark = pytest.mark.slow


def study(project, application, **keys):
    base = {"name": "app", "parameters": {"case": "a"}, "prepare": "echo run $case >> $TRACE"}
    project.write(
        "s.yaml", {"application": base | application, "sweep": {"case": ["a", "b"]}, "repeats": 1} | keys
    )


def row_of(project, **wanted):
    (row,) = [row for row in project.rows("runs") if wanted.items() <= row.items()]
    return row


def test_a_crash_is_named_and_redone_alone_beside_its_first_attempt(project):
    project.write("app", "#!/bin/bash\necho last words\n[[ $1 == a || -e $TRACE.mended ]] || kill -SEGV $$\n")
    study(project, {"files": {"app": "app"}, "run": "$app $case"})
    assert "SIGSEGV" in project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"passed": 1, "failed": 1}
    assert "SIGSEGV" in row_of(project, case="b")["reason"]
    assert "SIGSEGV" in (project.results / "s" / "report.html").read_text()
    assert "| last words" in project.perfstudy("status", "s.yaml", code=1).out

    project.trace(clear=True)
    project.write("trace.mended", "")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["run b"]
    assert len([*project.results.glob("store/local/runs/app-case-b-*")]) == 2


@pytest.mark.parametrize("phase", ["configure", "build"])
def test_a_failed_build_blocks_its_runs_only(project, phase):
    commands = "echo make $flavour >> $TRACE\n[[ $flavour == good || -e $TRACE.mended ]] && true"
    application = {"options": {"flavour": "good"}, phase: commands, "run": "true"}
    study(project, application, sweep={"flavour": ["good", "bad"]})
    project.perfstudy("run", "s.yaml", code=1)
    assert row_of(project, flavour="good")["status"] == "passed"
    assert row_of(project, flavour="bad")["status"] == "blocked"
    assert f"{phase} exited with code 1" in row_of(project, flavour="bad")["reason"]
    assert {row["flavour"]: row["status"] for row in project.rows("builds")} == {
        "good": "passed",
        "bad": "failed",
    }

    project.trace(clear=True)
    project.write("trace.mended", "")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["make bad", "run a"]


def test_a_hang_is_ended_with_its_whole_tree(project):
    project.write(
        "app",
        """
        #!/bin/bash
        [[ $1 == b ]] || exit 0
        trap '' TERM
        (setsid sleep 600 &)
        env -i TRACE="$TRACE" setsid sleep 600 &
        sleep 600
        """,
    )
    study(project, {"files": {"app": "app"}, "run": "$app $case"}, time_limit="1s")
    project.perfstudy("run", "s.yaml", code=1)
    assert project.statuses() == {"passed": 1, "timeout": 1}
    assert "time limit of 1s" in row_of(project, case="b")["reason"]
    assert project.processes() == []


def test_a_wrong_answer_is_never_ranked_and_fails_every_invocation(project):
    judging = {"metrics": {"speed": {"pattern": r"speed (\d+)"}}, "checks": [{"contains": "answer a"}]}
    study(project, {"run": "echo speed 5 answer $case", **judging})
    for _ in range(2):
        project.perfstudy("run", "s.yaml", code=1)
        assert row_of(project, case="b")["status"] == "wrong"
        assert {row["case"] for row in project.rows("summary")} == {"a"}
    assert sorted(project.trace()) == ["run a", "run b"]
    project.perfstudy("run", "s.yaml", "--rerun", "wrong", code=1)
    assert project.trace()[2:] == ["run b"]


def test_an_expected_failure_is_not_retried_unless_its_log_says_otherwise(project):
    expect = [{"when": {"case": "b"}, "status": "failed", "contains": "No such file", "why": "known"}]
    study(project, {"finish": "[[ $case == a ]] || cat absent", "run": "true"}, expect=expect)
    assert "1 failed as expected" in project.perfstudy("run", "s.yaml").out
    project.perfstudy("run", "s.yaml")
    assert len(project.trace(clear=True)) == 2
    project.edit("s.yaml", "No such file", "out of memory")
    project.perfstudy("run", "s.yaml", code=1)
    assert project.trace() == ["run b"]


def test_only_falling_short_of_a_reference_fails(project):
    metrics = {"rate": {"pattern": r"rate (\d+)", "better": "higher"}}
    study(project, {"run": "echo rate 100", "metrics": metrics}, references=[{"metric": "rate", "value": 50}])
    project.perfstudy("run", "s.yaml")
    project.edit("s.yaml", "value: 50", "value: 120")
    project.perfstudy("run", "s.yaml", code=1)
    assert "reference missed" in project.perfstudy("status", "s.yaml", code=1).out


def test_a_tool_that_cannot_work_blocks_its_runs_or_is_skipped(project):
    tool = {"name": "absent", "probe": "no-such-profiler --version", "wrap": "no-such-profiler"}
    study(project, {"run": "true"}, tools=[{"tool": tool, "optional": True}])
    project.perfstudy("run", "s.yaml")
    assert project.statuses() == {"passed": 2, "skipped": 2}
    project.edit("s.yaml", "optional: true", "optional: false")
    project.perfstudy("run", "s.yaml", code=1)
    assert "no-such-profiler: command not found" in row_of(project, case="a", tool="absent")["reason"]


def test_the_cause_of_a_failed_probe_has_no_colour(project):
    probe = r"printf '\033[91mno counters\n\033[0m'; false"
    study(project, {"run": "true"}, tools=[{"tool": {"name": "loud", "probe": probe, "wrap": "env"}}])
    project.perfstudy("run", "s.yaml", code=1)
    assert row_of(project, case="a", tool="loud")["reason"].endswith("loud cannot work here: no counters")


def test_when_nothing_can_run_the_reasons_are_given(project):
    study(project, {"run": "true"}, exclude=[{"case": "*"}])
    assert "excluded" in project.perfstudy("run", "s.yaml", code=1).out
    study(project, {"run": "true"}, sweep={"ranks": 64})
    done = project.perfstudy("run", "s.yaml", "--set", "node.cores=4", code=1)
    assert "it needs 64 cores on a node, and local has 4" in done.out


def test_an_environment_that_cannot_be_downloaded_offers_the_system_toolchain(project):
    project.write(
        "envs/gnu.yaml", {"channels": [(project.folder / "no-channel").as_uri()], "dependencies": ["gcc"]}
    )
    project.env["XDG_CACHE_HOME"] = str(project.folder / "cache")
    study(project, {"run": "true"}, sweep={"toolchain": "gnu"})
    assert "--set toolchain=system" in project.perfstudy("run", "s.yaml", code=1).out
    project.perfstudy("run", "s.yaml", "--set", "toolchain=system")


def test_a_damaged_record_costs_that_run_only(project):
    study(project, {"run": "true"})
    project.perfstudy("run", "s.yaml")
    (record,) = project.results.glob("store/local/runs/app-case-b-*/record")
    record.write_bytes(b"\0\xff" * 50)
    (project.results / "s" / "manifest.local.json").write_text("{")
    assert "manifest is damaged" in project.perfstudy("status", "s.yaml", code=2).err
    project.trace(clear=True)
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["run b"]
    record = Path(row_of(project, case="b")["folder"])
    assert record.name.endswith(".2")


def test_a_step_that_never_starts_is_named_and_the_same_command_runs_it(project):
    study(project, {"run": "rm -f ../../*repeat-2*/run.sh"}, sweep={}, repeats=2)
    assert "app repeat 2 did not start" in project.perfstudy("run", "s.yaml", code=1).out
    assert "2 runs: 2 passed" in project.perfstudy("run", "s.yaml").out


def test_a_full_disk_gets_a_clear_message_and_loses_no_finished_run(project):
    """The third run fills the test's own small file system, and exits with 0 though its output is lost."""
    private = ["unshare", "--map-root-user", "--mount"]
    if project.call([*private, "true"], code=None).code:
        missing("a mount namespace", "allow user namespaces")
    project.write(
        "app", "#!/bin/bash\n(($(wc -l < $TRACE) != 3)) || cat /dev/zero > $1/filler\necho right\nexit 0\n"
    )
    application = {"files": {"app": "app"}, "run": f"$app {project.results}", "checks": {"contains": "right"}}
    study(project, application, sweep={"case": [*"abcde"]})
    script = f"""
        mkdir results && mount -t tmpfs -o size=2m none results
        {BIN}/perfstudy run s.yaml; echo "first: $?"
        rm results/filler
        {BIN}/perfstudy run s.yaml
    """
    done = project.call([*private, "bash", "-c", script])
    assert "No space left on device. Free some space" in done.err
    assert "first: 2" in done.out
    assert "5 runs: 5 passed" in done.out
    assert not set(project.trace()[:2]) & set(project.trace()[2:])
