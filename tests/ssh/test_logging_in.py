"""Getting there: the login, the installation, and the machine itself."""

import re
import socket

import pytest

from support import ROOT, require

slow = pytest.mark.slow


def write(project, ssh, **machine):
    application = {"name": "app", "run": 'echo "${SSH_CONNECTION:+far}" >>$TRACE'}
    project.write(
        "s.yaml",
        {"application": application, "machines": {"name": "far", "ssh": ssh, **machine}, "repeats": 1},
    )


@slow
def test_a_passphrase_is_asked_for_once(project, sshd):
    write(project, sshd.block())
    project.call(["ssh-keygen", "-pq", "-N", "open sesame", "-f", sshd.folder / "key"])
    asker = project.write(
        "ask", '#!/bin/bash\necho asked >>$TRACE; [[ $1 == *passphrase* ]] && echo "open sesame"'
    )
    project.env |= {"SSH_ASKPASS": str(asker), "SSH_ASKPASS_REQUIRE": "force"}
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["asked", "far"]


@slow
def test_an_unknown_host_key_is_not_accepted(project, sshd):
    write(project, sshd.block())
    project.env["SSH_ASKPASS_REQUIRE"] = "force"
    project.env["SSH_ASKPASS"] = str(project.write("ask", "#!/bin/sh\necho no"))
    (sshd.folder / "known_hosts").write_text("")
    assert "Host key verification failed" in project.perfstudy("status", "s.yaml", code=1).err
    assert not (sshd.folder / "known_hosts").read_text()


@slow
def test_plan_makes_do_without_a_machine_that_cannot_be_reached(project, sshd):
    write(project, sshd.block("down"))
    done = project.perfstudy("plan", "s.yaml")
    assert "far is planned here, as if nothing had run there" in done.err and "s on far: 1 case" in done.out


@slow
def test_the_users_own_shared_connection_is_used_and_left_open(project, sshd):
    write(project, sshd.block())
    sshd.share_connections()
    for name in ("status", "cancel"):
        assert "far: s has not been run there." in project.perfstudy(name, "s.yaml").text
    assert sshd.logins == 1 and not (sshd.home / "work").exists()


@slow
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"setup": "modul load python"}, "`ssh.setup` failed: .*modul: command not found"),
        ({"folder": "/dev/null/x"}, "cannot write to /dev/null/x"),
    ],
)
def test_a_wrong_setup_or_folder_is_named_with_its_line(project, sshd, change, words):
    write(project, sshd.block() | change)
    assert re.search(rf"far: s.yaml:\d+: {words}", project.perfstudy("run", "s.yaml", code=2).out)


@slow
def test_a_machine_without_internet_gets_the_python_packages_from_here(project, sshd):
    """It has only the system's Python, whose pip is told to ask no index."""
    require("python3", "python3")
    write(project, {"host": "one", "folder": "work", "setup": "export PATH=/usr/bin:/bin PIP_NO_INDEX=1"})
    said = project.perfstudy("run", "s.yaml").out
    assert "it cannot download Python packages, so they go there from this computer" in said
    assert project.trace() == ["far"]
    assert [
        *sshd.home.glob("work/.perfstudy-*/install/libraries-*/.venv/lib/python*/site-packages/snakemake")
    ]

    # Our own files are mended after a purge, with the libraries that are there.
    next(sshd.home.glob("work/.perfstudy-*/install/perfstudy-*/perfstudy/plan/plan.py")).unlink()
    done = project.perfstudy("plan", "s.yaml")
    assert "installing" in done.err and "download" not in done.err and "Runs: 0 new, 1 done" in done.out


@slow
@pytest.mark.parametrize(
    "machine", [{"hostname": ".+"}, {"ssh": {"host": f"me@{socket.gethostname()}", "folder": "w"}}]
)
def test_on_the_machine_itself_the_same_file_runs_directly(project, machine):
    project.write("bin/ssh", "#!/bin/bash\necho ssh >>$TRACE; exit 255")
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"
    project.env.pop("SSH_CONNECTION", None)
    write(project, **{"ssh": {"host": "one", "folder": "w"}, **machine})
    project.perfstudy("run", "s.yaml")
    project.perfstudy("status", "s.yaml")
    assert project.trace() == [""]


@pytest.mark.parametrize(
    ("ssh", "words"),
    [
        ({"host": "-oProxyCommand=touch", "folder": "w"}, "is not a host"),
        ({"host": "one; touch x", "folder": "w"}, "is not a host"),
        ({"host": "one", "folder": "$SCRATCH/w"}, "is not expanded"),
        ({"host": "one", "folder": "a:b"}, "cannot hold a Python environment"),
        ({"host": "one"}, "folder"),
        ("one", "mapping"),
    ],
)
def test_a_wrong_block_is_refused_before_any_login(project, command, ssh, words):
    write(project, ssh)
    said = command("run", "s.yaml", code=2).err
    assert "s.yaml:" in said and words in said


@pytest.mark.parametrize("words", [["gate", "--against", "HEAD"], ["run", "--", "-n"]])
def test_what_cannot_go_through_ssh_never_runs_here_under_the_machines_name(project, command, words):
    write(project, {"host": "one", "folder": "w"})
    assert "far is reached through ssh" in command(words[0], "s.yaml", *words[1:], code=2).err


def test_a_missing_account_is_refused_before_any_login(project, command):
    write(project, {"host": "one", "folder": "w"}, scheduler={"kind": "slurm", "account": "required"})
    assert "far needs your account" in command("run", "s.yaml", code=2).err


def test_a_missing_input_is_refused_before_any_login(project, command):
    write(project, {"host": "one", "folder": "w"})
    project.edit("s.yaml", "  name: app", "  name: app\n  files: {mesh: mesh.dat}")
    assert "s.yaml:3: cannot read" in command("run", "s.yaml", code=2).err


def test_the_scripts_that_start_the_agent_pass_shellcheck(project):
    project.call([require("shellcheck", "shellcheck"), *ROOT.glob("workflow/perfstudy/remote/*.sh")])
