"""The tutorial's commands, from the first to the last, with the tests' Slurm as its cluster."""

import pytest
import yaml

from support import ROOT, code_blocks
from support.project import BIN

pytestmark = pytest.mark.slow

AUTHOR = {
    f"GIT_{role}_{key}": "a@example.org" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
}


def test_the_tutorial(project, slurm):
    *blocks, (_, workflow) = code_blocks(ROOT / "docs/tutorial.md")
    script = [
        text if kind == "sh" else f"cat > {text.split()[1]} <<'END'\n{text}END\n" for kind, text in blocks
    ]
    project.env |= {"PATH": f"{BIN}:{project.env['PATH']}", **AUTHOR}
    said = project.call(["bash", "-ec", "".join(script)]).out
    for words in (
        "16 runs: 16 passed",
        "Submitted job",
        "against the author's on mycluster",
        "Do not merge.",
    ):
        assert words in said

    # The last steps of its CI job, on a pull request whose program is wrong.
    project.call(["git", "clone", "demo", "runner"])
    project.edit("runner/src/sum.c", "error: ", "error: 1")
    project.env |= {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(project.folder / "summary")}
    gate, summary = (step["run"] for step in yaml.safe_load(workflow)["jobs"]["gate"]["steps"][-2:])
    project.call(["bash", "-ec", gate], code=1, cwd=project.folder / "runner")
    project.call(["bash", "-ec", summary], cwd=project.folder / "runner")
    assert "broken" in (project.folder / "summary").read_text()
