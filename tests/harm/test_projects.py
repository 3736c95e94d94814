"""Projects that share a folder on a cluster never meet."""

import shutil

import pytest

from support.project import BIN, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def projects(project, sshd):
    """Returns a function that runs a command in a project's folder."""
    project.write("xdg/perfstudy/machines/far.yaml", {"ssh": sshd.block()})
    project.env["XDG_CACHE_HOME"] = str(project.folder / "cache")
    for name, value in (("a", 1), ("b", 2)):
        application = {
            "name": "app",
            "prepare": "echo >>$TRACE; while [[ -e $TRACE.hold ]]; do sleep 0.1; done",
            "run": f"echo v: {value}",
            "metrics": {"v": {"pattern": r"v: (\d)"}},
        }
        project.write(f"{name}/s.yaml", {"application": application, "machines": "far", "repeats": 1})
    return lambda folder, *words: project.call([BIN / "perfstudy", *words], cwd=project.folder / folder).out


def test_status_brings_back_only_its_own(project, projects):
    for name in "ab":
        projects(name, "run", "s.yaml")
    projects("a", "status", "s.yaml")
    projects("a", "report", "s.yaml")
    assert [row["v"] for row in project.rows("runs", project.folder / "a/results/s")] == ["1"]


def test_cancel_stops_only_its_own(project, projects):
    hold = project.write("trace.hold", "")
    driver = project.start("run", "a/s.yaml", "--results", "a/results")
    wait_for(project.trace)
    assert "has not been run there" in projects("b", "cancel", "s.yaml")
    hold.unlink()
    driver.end(0)


def test_a_copy_and_another_results_folder_measure_for_themselves(project, projects):
    projects("a", "run", "s.yaml", "--results", "before/results")
    projects("a", "run", "s.yaml", "--results", "after/results")
    assert len(project.trace()) == 2
    shutil.copytree(project.folder / "a/after", project.folder / "b/after")
    projects("b", "run", "s.yaml", "--results", "after/results")
    projects("a", "status", "s.yaml", "--results", "after/results")
    projects("a", "report", "s.yaml", "--results", "after/results")
    assert [row["v"] for row in project.rows("runs", project.folder / "a/after/results/s")] == ["1"]


def test_a_project_finds_its_store_after_a_move_or_a_loss(project, projects, sshd):
    projects("a", "run", "s.yaml")
    (project.folder / "a").rename(project.folder / "moved")
    projects("moved", "run", "s.yaml")
    shutil.rmtree(project.folder / "moved/results")
    projects("moved", "run", "s.yaml")
    assert len(project.trace()) == 1
    assert [folder.name for folder in sshd.home.glob("work/results*")] == ["results"]


def test_a_store_without_an_owner_goes_to_the_project_whose_study_it_holds(project, projects, sshd):
    projects("a", "run", "s.yaml")
    (sshd.home / "work/results/store/owners.json").unlink()
    shutil.rmtree(project.folder / "a/results")
    for name in "ba":
        projects(name, "run", "s.yaml")
    assert len(project.trace()) == 2


@pytest.mark.parametrize("purged", ["results", "results/store/far/runs/*/log"])
def test_a_purge_there_repeats_no_run_that_has_come_back(project, projects, sshd, purged):
    projects("a", "run", "s.yaml")
    (path,) = sshd.home.glob(f"work/{purged}")
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "1 passed" in projects("a", "run", "s.yaml")
    assert len(project.trace()) == 1


def test_clean_keeps_the_runs_that_a_trial_with_set_left_out(project, projects):
    projects("a", "run", "s.yaml")
    projects("a", "run", "s.yaml", "--set", "threads=2", "--set", "node.cores=2")
    projects("a", "clean", "--yes")
    assert len([*project.folder.glob("a/results/store/far/runs/*")]) == 2


def test_a_private_file_stays_private_there(project, projects, sshd):
    project.write("a/src/key", "hush").chmod(0o600)
    project.write("a/src/keys/other", "hush").parent.chmod(0o700)
    project.edit("a/s.yaml", "  name: app", "  name: app\n  source: {path: src}\n  build: 'true'")
    projects("a", "run", "s.yaml")
    find = ["find", "work", "-type", "d", "!", "-perm", "-o+x", "-prune", "-o", "-type", "f", "-perm", "-o+r"]
    readable = project.call([*find, "-path", "*/source/*", "-print"], cwd=sshd.home).out
    assert not readable and [*sshd.home.glob("work/results/store/far/builds/*/source/keys/other")]


def test_results_that_were_renamed_keep_their_store_and_new_ones_measure_again(project, projects):
    projects("a", "run", "s.yaml")
    (project.folder / "a/results").rename(project.folder / "a/before")
    projects("a", "run", "s.yaml")
    assert len(project.trace()) == 2
    projects("a", "run", "s.yaml", "--results", "before")
    assert len(project.trace()) == 2


def test_another_study_in_the_place_of_deleted_results_gets_none_of_their_numbers(project, projects):
    projects("a", "run", "s.yaml")
    shutil.rmtree(project.folder / "a/results")
    shutil.copy(project.folder / "b/s.yaml", project.folder / "a/s.yaml")
    project.call([BIN / "perfstudy", "status", "s.yaml"], None, cwd=project.folder / "a")
    assert not [*project.folder.glob("a/results/store/far/runs/*")]
