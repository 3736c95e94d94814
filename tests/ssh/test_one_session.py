"""All that a command does on a host goes over one session. The tests' sshd allows no second one."""

import os

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow


def write(project, run, **machines):
    machines = [{"name": name, "ssh": ssh} for name, ssh in machines.items()]
    project.write("s.yaml", {"application": {"name": "app", "run": run}, "machines": machines, "repeats": 1})


def with_setup(ssh, bash):
    return ssh | {"setup": f"{ssh['setup']}; {bash}"}


def test_two_machines_keep_their_own_folder_and_setup(project, sshd):
    first = with_setup(sshd.block(folder="a"), "export WHO=first")
    write(project, 'echo "${WHO-nobody}" >>$TRACE', a=first, b=sshd.block(folder="b"))
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace()) == ["first", "nobody"]
    assert sorted(path.name for path in sshd.home.glob("?/results/store/?")) == ["a", "b"]
    assert (sshd.logins, sshd.sessions) == (1, 1)


def test_a_machine_whose_setup_fails_does_not_stop_its_neighbour(project, sshd):
    write(project, "true", a=with_setup(sshd.block(), "false"), b=sshd.block())
    assert "Not finished on a" in project.perfstudy("run", "s.yaml", code=2).out
    assert [(row["machine"], row["status"]) for row in project.rows("runs")] == [("b", "passed")]


def test_large_files_cross_whole_for_two_machines_at_once(project, sshd):
    data = os.urandom(3_000_000).hex()
    project.write("data", data)
    write(project, "cat $data", a=sshd.block(folder="a"), b=sshd.block(folder="b"))
    project.edit("s.yaml", "  name: app", "  name: app\n  files: {data: data}")
    project.perfstudy("run", "s.yaml")
    assert [log.read_text().strip() == data for log in project.results.glob("store/?/runs/*/log")] == [
        True
    ] * 2


@pytest.mark.parametrize("way", ["directly", "shared", "through a script"])
def test_ctrl_c_cancels_over_the_same_session(project, sshd, way):
    if way == "shared":
        sshd.share_connections()
    if way == "through a script":  # which stays ssh's parent, and looks like a step's supervisor
        project.edit("ssh-bin/ssh", "#!/bin/sh\nexec", "#!/usr/bin/env bash\ntrap 'kill $!' TERM\n<&0")
        project.edit("ssh-bin/ssh", '"$@"', '"$@" & wait')
    write(project, "sh -c 'echo >>$TRACE; sleep 60'", a=sshd.block())
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    driver.press_ctrl_c()
    driver.end(130)
    assert project.statuses() == {"interrupted": 1}
    assert (sshd.logins, sshd.sessions) == (1, 1)


def test_the_shell_that_a_profile_starts_gives_the_environment(project, sshd):
    (sshd.home / ".bash_profile").write_text("exec /bin/sh -l")
    (sshd.home / ".profile").write_text("export WHO=sh")
    write(project, "echo $WHO >>$TRACE", a=sshd.block())
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["sh"]


def test_a_profile_that_ends_the_login_is_named(project, sshd):
    (sshd.home / ".bash_profile").write_text("exit")
    write(project, "true", a=sshd.block())
    assert "If your bash profile" in project.perfstudy("run", "s.yaml", code=2).out


def test_a_login_that_prints_and_asks_disturbs_nothing(project, sshd):
    (sshd.home / ".bashrc").write_text("printf Welcome")
    (sshd.home / ".bash_profile").write_text('echo News; read -r answer; export ANSWER="[$answer]"')
    write(project, 'echo "$ANSWER" >>$TRACE', a=sshd.block())
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["[]"]


def test_a_sites_timeout_for_idle_shells_ends_no_session(project, sshd):
    (sshd.home / ".bashrc").write_text("readonly TMOUT=1; export TMOUT")
    write(project, "sleep 3", a=sshd.block())
    project.perfstudy("run", "s.yaml")
    assert project.statuses() == {"passed": 1}
