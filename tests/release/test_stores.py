"""Results that a release stored open, whole, in every later one. Never change a folder under stores/."""

import json
import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import perfstudy
from perfstudy.store.layout import FORMAT
from support.project import BIN, as_a_user

STORES = Path(__file__).with_name("stores")


def runs_in(stored):
    return len([*stored.glob("results/store/desk/runs/*/run.sh"), *stored.glob("**/profile.sh")])


def test_the_present_format_is_among_them():
    assert f"{FORMAT}\n" in {file.read_text() for file in STORES.glob("*/results/store/format")}


@pytest.mark.slow
@pytest.mark.parametrize("stored", sorted(STORES.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_study_gives_its_tables_and_runs_nothing_again(project, command, stored):
    shutil.copytree(stored, project.folder, dirs_exist_ok=True)
    assert command("plan", "s.yaml", "--json").json()["runs"] == {"new": 0, "done": runs_in(stored)}
    command("report", "s.yaml")
    command("import", "export.tar.gz", "--results", "imported")
    for folder in ("results", "imported"):
        now = perfstudy.load(project.folder / folder / "s")
        for name, then in perfstudy.load(stored / "results" / "s").items():
            assert len(then)
            assert_frame_equal(now[name][then.columns], then)
    assert "0 regressions" in command("compare", stored / "results" / "s", "results/s").out


def test_stored_logs_are_reported_although_their_files_are_gone(project, command):
    stored = STORES / "release-0.3"
    shutil.copytree(stored, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("logs"))
    command("report", "old.yaml")
    assert [(row["hundreds"], row["total"]) for row in project.rows("runs", "old")] == [
        ("1", "200"),
        ("2", "400"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("bundle", sorted(STORES.glob("*/bundle.tar.gz")), ids=lambda file: file.parent.name)
def test_a_stored_bundle_is_reproduced(project, bundle):
    said = project.perfstudy("reproduce", bundle, "--yes").out
    assert "holds          hundreds=4 is the best" in said and " agree, 0 differ, 0 untested." in said


@pytest.mark.slow
@pytest.mark.parametrize("stored", sorted(STORES.iterdir()), ids=lambda folder: folder.name)
def test_a_store_that_is_read_only_opens(project, stored):
    shutil.copytree(stored, project.folder, dirs_exist_ok=True)
    if stored.name == "format-1":
        (project.folder / "src/obj").mkdir()  # so that its steps have other hashes now
    user = as_a_user(project)
    project.call(["chmod", "-R", "a-w", "results"])
    plan = project.call([*user, BIN / "perfstudy", "plan", "s.yaml", "--json"]).json()
    assert plan["runs"] == {"new": 0, "done": runs_in(stored)}
    assert f"{runs_in(stored)} runs" in project.call([*user, BIN / "perfstudy", "status", "s.yaml"], None).out
    project.call(["chmod", "-R", "u+w", "results"])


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
    assert len([*project.results.glob("store/desk/runs/*")]) == 12
    assert first_release() == {"new": 0, "done": 12}
    (project.folder / "src/obj").rmdir()
    assert first_release() == {"new": 12, "done": 0}


@pytest.mark.slow
def test_a_migration_that_was_cut_off_anywhere_goes_on(project, first_release):
    project.perfstudy("run", "s.yaml")
    file = project.results / "store/desk/renamed"
    whole = file.read_bytes()
    for length in (0, 9, 30, len(whole) // 2, len(whole) - 5):
        file.write_bytes(whole[:length])
        assert "Nothing to do" in project.perfstudy("run", "s.yaml").out
        assert set(whole.split()) <= set(file.read_bytes().split())


@pytest.mark.slow
def test_the_same_study_has_the_same_hashes_against_any_store(project, first_release):
    def hashes(results):
        project.perfstudy("run", "s.yaml", "--results", results, "--until", "build")
        stored = json.loads((project.folder / results / "s/manifest.desk.json").read_text())
        return [*stored["dependencies"], *(run for entry in stored["entries"] for run in entry["runs"])]

    assert hashes("results") == hashes("empty")


@pytest.mark.slow
def test_renamed_steps_survive_clean_and_travel_in_an_export(project, first_release):
    for has_run in (False, True):
        if has_run:
            project.perfstudy("run", "s.yaml")
        assert "Nothing to remove" in project.perfstudy("clean", "--yes").out
    project.perfstudy("export", "s.yaml", "new.tar.gz")
    project.perfstudy("import", "new.tar.gz", "--results", "imported")
    assert "pending" not in project.statuses(project.folder / "imported/s")
