"""What a bundle, an export and a record may hold."""

import gzip
import hashlib
import json

import pytest

pytestmark = pytest.mark.slow


def write(project, **application):
    project.write("src/go", "#!/bin/sh\n")
    application = {"name": "app", "source": {"path": "src"}, "run": "$source/go", **application}
    project.write("s.yaml", {"application": application, "repeats": 1})


def content(project, name):
    return gzip.decompress((project.folder / name).read_bytes()).decode(errors="replace")


@pytest.mark.parametrize(
    ("name", "text", "is_git", "why"),
    [
        ("notes", "hush", True, "git does not track it"),
        (".env", "hush", False, "it is hidden"),
        ("key", "hush", False, "only you can read it"),
        ("mirror", "https://me:hush@example.org", False, "it has a password or a token"),
    ],
)
def test_a_bundle_stops_at_a_doubtful_file_until_it_is_included(project, name, text, is_git, why):
    write(project)
    if is_git:
        project.call(["sh", "-c", "git init -q && git add src"])
    project.write(f"src/{name}", text).chmod(0o600 if name == "key" else 0o644)
    project.perfstudy("run", "s.yaml")
    assert f"src/{name}: {why}" in project.perfstudy("bundle", "s.yaml", "b.tgz", code=2).err
    assert not (project.folder / "b.tgz").exists()
    assert "src: 2 files" in project.perfstudy("bundle", "s.yaml", "b.tgz", "--include", name).out
    assert "hush" in content(project, "b.tgz")


def test_an_excluded_file_is_no_part_of_the_source(project):
    write(project, source={"path": "src", "exclude": [".env", "scratch/"]})
    for name in (".env", "deep/scratch/x"):
        project.write(f"src/{name}", "hush")
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    assert "hush" not in content(project, "b.tgz")


def test_no_machine_file_travels_in_a_source(project):
    write(project)
    project.write("src/sites/lumi.yaml", {"extends": "lumi", "ssh": {"host": "hush", "folder": "x"}})
    project.write("src/training.yaml", {"scheduler": {"account": "data"}, "epochs": 3})
    project.perfstudy("run", "s.yaml")
    assert "stay out of the sources: lumi.yaml." in project.perfstudy("bundle", "s.yaml", "b.tgz").out
    assert "hush" not in content(project, "b.tgz") and "epochs" in content(project, "b.tgz")


def test_reproduce_shows_the_templates_and_names_the_other_files(project):
    write(project, templates={"job.sh": "job.j2"})
    project.write("job.j2", "{% include 'part' %}")
    project.write("part", "echo side effect")
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    said = project.perfstudy("reproduce", "b.tgz", code=1).out
    assert "echo side effect" in said and "src/go" in said


def test_a_change_of_a_hidden_variable_shows_and_its_value_cannot_be_guessed(project):
    write(project, env={"PIN": "$MY_PIN"})
    project.env |= {"XDG_CACHE_HOME": str(project.folder / "cache"), "GPU_PIN": "1234", "MY_PIN": "1234"}
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    assert "stale" not in project.perfstudy("run", "s.yaml").out
    assert hashlib.sha256(b"1234").hexdigest()[:8] not in content(project, "b.tgz")
    project.env["GPU_PIN"] = "1235"
    assert "variable GPU_PIN" in project.perfstudy("run", "s.yaml").out
    # Under another key the same value has another digest, which is no change.
    project.env |= {"XDG_CACHE_HOME": str(project.folder / "other"), "GPU_PIN": "1234"}
    assert "stale" not in project.perfstudy("run", "s.yaml", "--set", "repeats=2").out
    digests = {
        line
        for file in project.results.glob("store/local/runs/*/record")
        for line in file.read_text().splitlines()
        if line.startswith("env.GPU_PIN=")
    }
    assert len(digests) == 2


def test_what_an_earlier_release_stored_is_cleaned_on_its_way_out(project):
    write(project)
    project.perfstudy("run", "s.yaml")
    (run,) = project.results.glob("store/local/runs/*")
    with (run / "record").open("a") as record:
        record.write("env.GPU_LOGIN=hush\nenv.OMP_PLACES=cores\n")
    script = (run / "run.sh").read_text() + "export MINE='hu\nhush'\nps_note inputs ''\n"
    (run / "run.sh").write_text(f"{script}curl https://me:hush@example.org/x\n")
    file = project.results / "s/manifest.local.json"
    manifest = json.loads(file.read_text())
    manifest["format"] = 1
    manifest["study_text"] += "machines: {name: m, ssh: {host: a, folder: b, setup: hush}}\n"
    manifest["settings"] = ["scheduler.account=hush", "description=https://hush@example.org"]
    file.write_text(json.dumps(manifest))
    (project.folder / "s.yaml").unlink()
    project.perfstudy("report", "s")
    project.perfstudy("export", "s", "e.tgz")
    for text in (content(project, "e.tgz"), (project.results / "s/report.html").read_text()):
        assert "hush" not in text and "OMP_PLACES=cores" in text


def test_a_login_comes_from_the_shell_and_never_from_an_option(project):
    address = "https://ci:$token@git.example.org/lib.git"
    write(project, source={"git": address}, options={"token": "hush"})
    said = project.perfstudy("run", "s.yaml", code=2).err
    assert "variable of your shell" in said and "hush" not in said


def test_a_token_of_the_shell_that_a_program_prints_goes_no_further(project):
    write(project, run="sh -c 'echo error: refused $MY_API_TOKEN; exit 1'")
    project.env["MY_API_TOKEN"] = "hush-hush-hush"
    said = project.perfstudy("run", "s.yaml", code=1).text
    project.perfstudy("export", "s.yaml", "e.tgz")
    assert "refused ***" in said
    for text in (said, content(project, "e.tgz"), (project.results / "s/report.html").read_text()):
        assert "hush-hush" not in text


def shared(project):
    """Return all that `report`, `export` and `bundle` write for others."""
    said = [project.perfstudy(command, "s.yaml", code=1).text for command in ("status", "report")]
    project.perfstudy("export", "s.yaml", "e.tgz", "--raw")
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    pages = [file.read_text(errors="replace") for file in project.results.glob("s/*.*")]
    return "".join([*said, *pages, content(project, "e.tgz"), content(project, "b.tgz")])


@pytest.mark.parametrize("ending", ["exit 1", "exit 0"])
def test_a_later_shell_masks_the_tokens_that_a_step_had(project, ending):
    project.write("src/say", f'echo "error: x${{A}}y $UNNAMED_KEY" | tee out; {ending}')
    write(project, env={"A": "$MY_TOKEN"}, run="sh $source/say", checks=[{"absent": "error.*"}])
    project.env |= {"MY_TOKEN": "hush-hush-hush", "UNNAMED_KEY": "hush and hush"}
    project.perfstudy("run", "s.yaml", code=1)
    project.env["UNNAMED_KEY"] = "a-newer-value"
    text = shared(project)
    del project.env["MY_TOKEN"]
    project.perfstudy("report", "s.yaml", code=1)
    project.perfstudy("export", "s.yaml", "e.tgz")
    text += content(project, "e.tgz") + (project.results / "s/junit.xml").read_text()
    assert "error: x***y ***" in text
    assert "hush" not in text and "secrets=" not in text and "ps_note secrets" not in text


def test_without_the_key_a_named_token_must_be_set(project):
    write(project, run="sh -c 'echo error: $MY_TOKEN; exit 1'")
    project.env["MY_TOKEN"] = "hush-hush-hush"
    project.perfstudy("run", "s.yaml", code=1)
    project.env["XDG_CACHE_HOME"] = str(project.folder / "another-cache")
    assert "hush" not in shared(project)
    del project.env["MY_TOKEN"]
    said = project.perfstudy("status", "s.yaml", code=1).text
    assert "Set MY_TOKEN" in said and "hush" not in said
    assert "Set MY_TOKEN" in project.perfstudy("export", "s.yaml", "new.tgz", code=2).err
    assert not (project.folder / "new.tgz").exists()


def test_a_filter_sees_the_real_password(project):
    project.write("in.j2", "{{ url | replace('https', 'http') }}")
    keys = {"parameters": {"url": "https://me:hush@example.org/x"}, "templates": {"in": "in.j2"}}
    write(project, **keys, run="cat in > $TRACE")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["http://me:hush@example.org/x"]
    assert not any("hush" in file.read_text() for file in project.results.glob("store/local/runs/*/*.sh"))


def test_a_change_in_a_masked_query_runs_again(project):
    write(project, run="echo 'https://example.org/get?key=small' >> $TRACE")
    project.perfstudy("run", "s.yaml")
    project.edit("s.yaml", "small", "large")
    project.perfstudy("run", "s.yaml")
    assert [line.rpartition("=")[2] for line in project.trace()] == ["small", "large"]


def test_an_editors_copy_of_a_machine_file_stays_out_too(project):
    write(project)
    project.write("src/lumi.yaml.bak", {"extends": "lumi", "scheduler": {"account": "hush"}})
    project.write("src/deploy.yaml", {"ssh": {"user": "data", "port": 22}})
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    assert "hush" not in content(project, "b.tgz") and "port: 22" in content(project, "b.tgz")


def test_an_export_does_not_replace_a_bundle(project):
    write(project)
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    before = content(project, "b.tgz")
    assert "this is a bundle" in project.perfstudy("export", "s.yaml", "b.tgz", code=2).err
    assert content(project, "b.tgz") == before
