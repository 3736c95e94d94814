"""Every fault, for every dialect. Slurm is real; PBS and Torque are the stand-in."""

import signal
import stat

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

APPLICATION = {
    "name": "app",
    "parameters": {"case": 1},
    "prepare": "echo start $case >> $TRACE",
    # The second run to start waits until the test lets it go.
    "run": "bash -c 'until [[ $(grep -c start $TRACE) != 2 || -e $TRACE.go ]]; do sleep 0.05; done'",
    "finish": "echo end $case >> $TRACE",
}
ALL_ONCE = ["end 1", "end 2", "end 3", "start 1", "start 2", "start 3"]


def study(cluster, application=None, time_limit="2m", **scheduler):
    keys = {"machines": cluster.machine(**scheduler), "sweep": {"case": [1, 2, 3]}, "time_limit": time_limit}
    cluster.project.write("s.yaml", {"application": APPLICATION | (application or {}), "repeats": 1, **keys})


def midway(cluster, **scheduler):
    """A driver whose job has finished one run, and is in the second."""
    study(cluster, **scheduler)
    driver = cluster.project.start("run", "s.yaml")
    wait_for(lambda: len(cluster.project.trace()) == 3)
    return driver


def go(project):
    project.write("trace.go", "")


def test_a_closed_terminal_leaves_the_job_alone_for_status_to_list(project, cluster):
    driver = midway(cluster)
    driver.send_signal(signal.SIGHUP)
    driver.end(130)
    (job,) = cluster.live()
    status = project.perfstudy("status", "s.yaml").out
    assert "1 passed, 2 pending" in status
    assert f"\n{job} " in status


def test_after_a_kill_the_same_command_reattaches(project, cluster):
    midway(cluster, options=[cluster.job_name]).kill()
    (job,) = cluster.live()
    driver = project.start("run", "s.yaml")
    wait_for(lambda: f"Re-attached to job {job}" in driver.text)
    go(project)
    driver.end(0)
    assert sorted(project.trace()) == ALL_ONCE
    assert cluster.accepted() == 1
    assert {row["job_id"] for row in project.rows("runs")} == {job}
    assert all(path.stat().st_mode & stat.S_IROTH for path in project.results.rglob("record"))


def test_a_driver_that_dies_before_it_hears_the_id_causes_no_second_job(project, cluster):
    study(cluster, options=[cluster.job_name])
    go(project)
    cluster.pause()
    cluster.fault("submit", 'real "$@" >/dev/null; kill -9 $PPID; exit')
    project.perfstudy("run", "s.yaml", code=-9)
    cluster.fault("submit")
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "Re-attached" in driver.text)
    cluster.pause(False)
    driver.end(0)
    assert sorted(project.trace()) == ALL_ONCE
    assert cluster.accepted() == 1


@pytest.mark.parametrize("moment", ["submit", "query"])
def test_ctrl_c_cancels_our_jobs_and_no_others_even_in_the_middle_of_a_command(project, cluster, moment):
    study(cluster)
    cluster.pause()
    stranger = cluster.submit_a_stranger()
    cluster.fault(moment, "sleep 1")
    driver = project.start("run", "s.yaml")
    wait_for(lambda: cluster.calls(moment))
    driver.press_ctrl_c()
    driver.end(130)
    assert cluster.accepted() == 2
    assert cluster.live() == [stranger]


def test_cancel_works_without_a_driver_and_the_same_command_then_does_the_rest(project, cluster):
    midway(cluster).kill()
    assert "Cancelled job" in project.perfstudy("cancel", "s.yaml").out
    assert cluster.live() == []
    assert "1 passed, 1 interrupted, 1 pending" in project.perfstudy("status", "s.yaml", code=1).out
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace())[:3] == ALL_ONCE[:3]
    assert len(project.trace()) == 7


def test_cancel_during_a_build_on_the_login_node_waits_for_it_to_end(project, cluster):
    study(cluster, {"build": "trap 'sleep 1; exit 1' TERM; echo >> $TRACE; sleep 60 & wait"})
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    project.perfstudy("cancel", "s.yaml")
    driver.end(130)
    assert "Exception" not in driver.text


def test_a_crash_and_a_hang_spare_the_rest_of_their_allocation(project, cluster):
    run = "bash -c 'case $1 in 1) kill -SEGV $$ ;; 2) sleep 600 ;; esac' - $case"
    study(cluster, {"run": run}, time_limit="2s")
    project.perfstudy("run", "s.yaml", code=1)
    assert project.statuses() == {"failed": 1, "timeout": 1, "passed": 1}
    assert cluster.accepted() == 1


@pytest.mark.parametrize("end", ["cancel", "expire"])
def test_an_ended_allocation_keeps_what_finished_and_the_rest_is_submitted_again(project, cluster, end):
    driver = midway(cluster)
    getattr(cluster, end)(*cluster.live())
    driver.end(1)
    assert project.statuses() == {"passed": 2, "interrupted": 1}
    assert cluster.accepted() == 2


def test_a_scheduler_that_is_silent_or_cut_off_causes_no_second_job(project, cluster):
    driver = midway(cluster, record_wait="0s")

    def two_questions():
        before = cluster.calls("query")
        wait_for(lambda: cluster.calls("query") > before + 1)

    cluster.go_down()
    two_questions()
    cluster.go_down(False)
    for length in (0, 12):
        cluster.fault("query", f'real "$@" | head -c {length}; exit')
        two_questions()
    cluster.fault("query")
    go(project)
    driver.end(0)
    assert "does not answer" in driver.text
    assert sorted(project.trace()) == ALL_ONCE
    assert cluster.accepted() == 1


def test_a_job_that_the_scheduler_has_forgotten_is_judged_by_its_records(project, cluster):
    midway(cluster, record_wait="0s").kill()
    cluster.forget_finished_jobs()
    go(project)
    wait_for(lambda: not cluster.live())
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace()) == ALL_ONCE
    assert cluster.accepted() == 1


def test_a_job_cap_makes_us_wait(project, cluster):
    study(cluster, pack_time=0)
    cluster.cap(1)
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "takes no job now" in driver.text)
    go(project)
    driver.end(0)
    assert sorted(project.trace()) == ALL_ONCE


def test_a_sites_notices_do_not_hide_the_jobs_id(project, cluster):
    study(cluster)
    cluster.fault("submit", "echo 'Project 4711 has used 80 % of its budget'; echo 2026 hours are left")
    go(project)
    said = project.perfstudy("run", "s.yaml").out
    assert f"Submitted job {project.rows('runs')[0]['job_id']}: 3 steps " in said


def test_a_wrong_queue_stops_at_once_with_the_schedulers_words(project, cluster):
    study(cluster, queue="nosuch", pack_time=0)
    words = project.perfstudy("run", "s.yaml", code=2).err
    assert "invalid partition" in words or "Unknown queue" in words
    assert "scheduler.queue" in words
    assert cluster.calls("submit") == 1


def test_a_job_that_can_never_run_blocks_its_runs(project, cluster):
    study(cluster, options=[cluster.too_large])
    assert "can never run" in project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"blocked": 3}


def test_a_held_job_is_named_so_that_it_can_be_cancelled(project, cluster):
    study(cluster, options=[cluster.hold])
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "is held" in driver.text)
    project.perfstudy("cancel", "s.yaml")
    driver.end(130)
    assert cluster.live() == []


def test_a_build_that_fails_on_a_compute_node_blocks_its_runs(project, cluster):
    build = "echo ${SLURM_JOB_ID:-$PBS_JOBID} > /dev/null; [[ $flavour == good ]]"
    study(cluster, {"options": {"flavour": "good"}, "build": build}, build_on="compute")
    go(project)
    project.perfstudy("run", "s.yaml", "--set", "flavour=[good,bad]", code=1)
    assert project.statuses() == {"passed": 3, "blocked": 3}
    assert {row["flavour"]: row["status"] for row in project.rows("builds")} == {
        "good": "passed",
        "bad": "failed",
    }
