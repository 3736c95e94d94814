"""Ending a step ends all that it started, and touches nothing else."""

import subprocess
import time

import pytest

from support import missing
from support.project import BIN, wait_for

pytestmark = pytest.mark.slow

# Each leaves the step's process group and loses its parent. The last two also shed one of the step's marks.
DAEMONS = """
    setsid -f sleep 60
    setsid -f "./odd) S 1 1 name" 60
    env -i TRACE="$TRACE" setsid -f sleep 60
    (ulimit -S -x unlimited; setsid -f sleep 60)
"""


def write_study(project, **application):
    project.write("s.yaml", {"application": {"name": "app", **application}, "repeats": 1})


@pytest.mark.parametrize("last", ["true", "false"])
@pytest.mark.parametrize("before", ["", "for i in {1..60}; do (:); done"], ids=["few ids", "many ids"])
def test_daemons_end_with_their_step(project, before, last):
    prepare = f'cp "$(type -P sleep)" "odd) S 1 1 name"; {before}\n{DAEMONS}'
    write_study(project, prepare=prepare, run=last)
    project.perfstudy("run", "s.yaml", code=0 if last == "true" else 1)
    assert project.processes() == []


def test_a_daemon_of_a_failed_step_is_asked_before_it_is_killed(project):
    daemon = "trap 'echo asked >> $TRACE' TERM; echo ready >> $TRACE; while :; do sleep 0.05; done"
    wait = "until [[ -s $TRACE ]]; do sleep 0.02; done"
    write_study(project, prepare=f'setsid -f bash -c "{daemon}"; {wait}', run="false")
    project.perfstudy("run", "s.yaml", code=1)
    assert project.trace() == ["ready", "asked"]
    assert project.processes() == []


def test_a_process_older_than_the_step_is_left_alone_even_with_its_mark(project):
    waiter = 'until [[ -s name ]]; do sleep 0.02; done; exec env "$(<name)" sh -c "touch on; exec sleep 60"'
    with subprocess.Popen(["bash", "-c", waiter], cwd=project.folder) as older:
        time.sleep(0.05)
        prepare = f"""
            for i in {{1..60}}; do (:); done
            echo PERFSTUDY_STEP=$PERFSTUDY_STEP > {project.folder}/name
            until [[ -e {project.folder}/on ]]; do sleep 0.02; done
        """
        write_study(project, prepare=prepare, run="false")
        project.perfstudy("run", "s.yaml", code=1)
        assert older.poll() is None
        older.kill()


def test_a_process_that_takes_over_a_freed_id_is_left_alone(project):
    """One process of the step ends when asked, and a stranger gets its id while another still holds out."""
    private = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if project.call([*private, "sh", "-c", "echo 9 > /proc/sys/kernel/ns_last_pid"], code=None).code:
        missing("a namespace of process ids", "allow user namespaces")
    prepare = f"""
        (trap '' TERM; touch {project.folder}/stubborn; exec sleep 60) &
        sleep 60 & echo $! > {project.folder}/freed
        sleep 0.02  # start times count hundredths of a second, and only a test can reuse an id so soon
        until [[ -e {project.folder}/stubborn ]]; do sleep 0.02; done
    """
    write_study(project, prepare=prepare, run="false")
    script = f"""
        {BIN}/perfstudy run s.yaml & driver=$!
        until [[ -s freed && ! -e /proc/$(<freed) ]]; do sleep 0.02; done
        freed=$(<freed)
        until [[ $! == "$freed" ]]; do
            echo $((freed - 1)) > /proc/sys/kernel/ns_last_pid
            sleep 60 &
        done
        wait $driver
        kill -0 $freed && echo the stranger lives
    """
    assert "the stranger lives" in project.call([*private, "bash", "-c", script], code=None, timeout=60).out


def test_a_step_ends_when_its_supervisor_is_killed(project):
    write_study(project, prepare="setsid -f sleep 60; echo $$ >> $TRACE", run="sleep 60")
    driver = project.start("run", "s.yaml")
    (supervisor,) = wait_for(project.trace)
    next(process for process in project.processes() if process.pid == int(supervisor)).kill()
    driver.end(1)
    wait_for(lambda: not project.processes(), 10)
