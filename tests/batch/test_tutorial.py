"""The tutorial's commands, from the first to the last, with the tests' Slurm as its cluster."""

import pytest

from support import ROOT, code_blocks
from support.project import BIN

pytestmark = pytest.mark.slow


def test_the_tutorial(project, slurm):
    script = []
    for language, text in code_blocks(ROOT / "docs/tutorial.md"):
        script.append(text if language == "sh" else f"cat > {text.split()[1]} <<'END'\n{text}END\n")
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    said = project.call(["bash", "-ec", "".join(script)]).out
    for words in ("16 runs: 16 passed", "in 2 cases", "Submitted job", "Imported 8 new runs"):
        assert words in said
    assert "mycluster" in (project.folder / "demo/home/demo/report.html").read_text()
