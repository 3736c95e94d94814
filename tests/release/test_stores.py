"""Results that a release stored open, whole, in every later one. Never change a folder under stores/."""

import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import perfstudy
from perfstudy.store.layout import FORMAT

STORES = Path(__file__).with_name("stores")


def test_the_present_format_is_among_them():
    assert f"{FORMAT}\n" in {file.read_text() for file in STORES.glob("*/results/store/format")}


@pytest.mark.parametrize("stored", sorted(STORES.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_study_gives_its_tables_and_runs_nothing_again(project, command, stored):
    shutil.copytree(stored, project.folder, dirs_exist_ok=True)
    assert command("plan", "s.yaml", "--json").json()["runs"] == {"new": 0, "done": 12}
    command("report", "s.yaml")
    command("import", "export.tar.gz", "--results", "imported")
    for folder in ("results", "imported"):
        now = perfstudy.load(project.folder / folder / "s")
        for name, then in perfstudy.load(stored / "results" / "s").items():
            assert len(then)
            assert_frame_equal(now[name][then.columns], then)
    assert "0 regressions" in command("compare", stored / "results" / "s", "results/s").out


@pytest.mark.slow
@pytest.mark.parametrize("bundle", sorted(STORES.glob("*/bundle.tar.gz")), ids=lambda file: file.parent.name)
def test_a_stored_bundle_is_reproduced(project, bundle):
    said = project.perfstudy("reproduce", bundle, "--yes").out
    assert "holds          hundreds=4 is the best" in said and " agree, 0 differ, 0 untested." in said


@pytest.fixture
def first_release(project):
    """Its store, with an empty folder in the source, which it did not hash."""
    shutil.copytree(STORES / "format-1", project.folder, dirs_exist_ok=True)
    (project.folder / "src/obj").mkdir()
    return lambda: project.perfstudy("plan", "s.yaml", "--json").json()["runs"]


@pytest.mark.slow
def test_inputs_that_a_release_did_not_hash_rerun_nothing_until_they_change(project, first_release):
    assert first_release() == {"new": 0, "done": 12}
    project.perfstudy("run", "s.yaml")
    assert not any(project.results.glob("store/desk/*/*.2"))
    assert first_release() == {"new": 0, "done": 12}
    (project.folder / "src/obj").rmdir()
    assert first_release() == {"new": 12, "done": 0}
