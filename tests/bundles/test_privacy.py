"""However an account or an `ssh` block is written, it goes, and all else stays as typed."""

import pytest

from perfstudy.spec import document, privacy

KEPT = """name: m
toolchains:
  ssh: {setup: 'a: b'}
  x:
    setup: |
      if a; then
        b
      fi
    env: {V: 1.10}
"""


def scrubbed(project, text, kind):
    path = project.write("file.yaml", "")
    path.write_text(privacy.public_text(text.removeprefix("\ufeff"), is_machine=kind == "machine"))
    assert b"abc123" not in path.read_bytes()
    return document.read(path)


@pytest.mark.parametrize(
    ("text", "scheduler"),
    [
        (
            "scheduler:\n  account: abc123 # abc123 is ours\nssh:\n  host: abc123\n  folder: /abc123\n",
            {"account": "required"},
        ),
        (
            "scheduler: {<<: {account: abc123}, kind: slurm}\r\n<<: {ssh: {host: abc123}}\r\n",
            {"account": "required", "kind": "slurm"},
        ),
        (
            "scheduler: {options: [--account=abc123, -C gpu, -A abc123 -q debug]}",
            {"options": ["-C gpu", "-q debug"]},
        ),
        ("scheduler: {request: -N $nodes -Aabc123}", {"request": "-N $nodes"}),
    ],
)
def test_of_a_machine(project, text, scheduler):
    kept = document.read(project.write("kept.yaml", KEPT))
    assert scrubbed(project, "\ufeff" + KEPT + text, "machine") == {**kept, "scheduler": scheduler}


def test_of_the_machines_in_a_study(project):
    text = "sweep: {ssh: [1], account: x}\nmachines: [local, &m {name: m, ssh: {host: abc123}}]\n"
    text += "experiments: [{machines: *m}, {machines: {name: k, scheduler: {account: abc123}}}]"
    assert scrubbed(project, text, "study") == {
        "sweep": {"ssh": ["1"], "account": "x"},
        "machines": ["local", {"name": "m"}],
        "experiments": [
            {"machines": {"name": "m"}},
            {"machines": {"name": "k", "scheduler": {"account": "required"}}},
        ],
    }


def test_of_the_command_line():
    private = [
        "ssh.host=a",
        "ssh={host: a}",
        "scheduler.account=a",
    ]
    public = ["ssh=1", "account=2", "scheduler.queue=debug", "repeats=5"]
    assert privacy.public_settings([*private, *public]) == public


@pytest.mark.parametrize(
    ("setting", "rest"),
    [
        ("scheduler={account: a, kind: slurm}", "scheduler={account: required, kind: slurm}"),
        ("scheduler.options=[-A a, -C gpu]", "scheduler.options=[-C gpu]"),
        ("scheduler.request=-N 1 --account=a", "scheduler.request=-N 1"),
        ("machines=[{name: m, ssh: {host: a}}]", "machines=[{name: m}]"),
    ],
)
def test_the_rest_of_a_setting_stays(setting, rest):
    assert privacy.public_settings([setting]) == [rest]
