"""Files as people type and save them, and where names are looked up."""

import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfstudy.scripts.bash import expanding
from perfstudy.spec import shell

CLEAN = """\
description: Größe
application:
  name: sum
  parameters: {size: 10, label: été}
  build: |
    cc -o sum \\
      sum.c
  run: sum $size
  metrics:
    rate: {pattern: 'rate: (\\S+)', better: higher}
    peak: {pattern: 'peak: (\\S+)', better: higher}
sweep: {size: [1.10, 007, no, 12:00:00]}
time_limit: 90s
tools: [gprof]
"""

FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "no last newline": CLEAN.rstrip(),
    "title and markers": f"# My study\n\n---\n{CLEAN}\n\n...\n",
    "anchor and merge": CLEAN.replace("rate: {", "rate: &rate {").replace("peak: {", "peak: {<<: *rate, "),
    "letter case": CLEAN.replace("higher", "Higher").replace("90s", "90S"),
    "clock time": CLEAN.replace("90s", "00:01:30"),
    "one for a list": CLEAN.replace("[gprof]", "gprof"),
    "empty key": CLEAN + "exclude:\n",
}


@pytest.fixture
def scripts(project, command):
    def of(text, *arguments):
        (project.folder / "s.yaml").write_bytes(text.encode())
        return command("plan", "s.yaml", "--scripts", *arguments).out

    return of


@pytest.mark.parametrize("form", FORMS)
def test_the_same_plan(scripts, form):
    assert scripts(FORMS[form]) == scripts(CLEAN)


def test_values_stay_as_typed(scripts):
    planned = scripts(CLEAN) + scripts(CLEAN, "--set", "size=[1.20, 0x10]")
    for value in ("1.10", "007", "no", "12:00:00", "1.20", "0x10"):
        assert f"    size={value}\n" in planned


def test_a_file_that_extends_its_own_name_gets_the_next_one(project, scripts):
    project.write(
        "xdg/perfstudy/machines/frontier.yaml", {"extends": "frontier", "scheduler": {"account": "a1"}}
    )
    project.write(
        "config/machines/frontier.yaml", {"extends": "frontier", "scheduler": {"options": "--qos=x"}}
    )
    planned = scripts(CLEAN, "--machine", "frontier")
    for words in ("#SBATCH --account=a1", "#SBATCH --qos=x", "#SBATCH --partition=batch", "PrgEnv-amd"):
        assert words in planned


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("app < in > out 2>&1", "app"),
        ('A=1 B="x y" "$build/my app" -n $((1 + 2))', '"$build/my app"'),
        ("app \\\n  --flag 'a; b' $(true && echo x) # why", "app"),
        ("app | tee out", "app"),
        ("app <<END\na; b\nEND", "app"),
    ],
)
def test_the_program_of_a_command(text, program):
    assert shell.command(text).program == program


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"\\\"'`$(){}!* \né#", "$(id)", "${", "$1"])).map("".join))
def test_in_an_environment_value_only_names_expand(text):
    script = f"name={shlex.quote('a b')}; printf %s {expanding('${name}' + text.replace('$(id)', '$(-)'))}"
    assert subprocess.check_output(["bash", "-c", script], text=True) == "a b" + text.replace("$(id)", "$(-)")
