"""The docs' examples work, their links lead somewhere, and the references leave nothing out."""

import importlib.util
import json
import re
from pathlib import Path

import jsonschema
import pytest
import typer
import yaml

from perfstudy import cli
from perfstudy.spec import lookup
from perfstudy.spec.load import Catalog
from perfstudy.spec.schemas import MODELS
from perfstudy.spec.tree import Text
from support import ROOT, code_blocks
from support.examples import write_old_files

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return [text for kind, text in code_blocks(page) if kind == language]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml")], ids=lambda page: page.name)
def test_every_yaml_example_is_valid(project, command, page):
    """An example's first line is a comment with its path, or with its kind."""
    files = []
    for text in blocks(page, "jinja"):
        project.write(text.split()[1], text)
    for text in blocks(page, "yaml"):
        name = text.partition("\n")[0].removeprefix("# ").replace("~/.config", "xdg")
        files.append(project.write(name if "." in name else f"config/{name}s/example.yaml", text))
    for file in files:
        match file.parent.name:
            case "machines":
                project.write("bare.yaml", {"application": {"name": "app", "run": "true"}})
                command("plan", "bare.yaml", "--machine", file.stem)
            case "tools":
                Catalog().tool(Text(file.stem))
            case "applications":
                Catalog().application(Text(file.stem))
            case _ if "\nlogs:" in file.read_text():
                write_old_files(project)
                assert command("plan", file, "--json").json()["runs"]["done"]
            case _:
                assert command("plan", file, "--json").json()["runs"]["new"]


def test_the_example_reader_reads(project):
    (code,) = blocks(ROOT / "docs" / "extending.md", "python")
    spec = importlib.util.spec_from_file_location("ticks", project.write("ticks.py", code))
    spec.loader.exec_module(reader := importlib.util.module_from_spec(spec))
    for rank in "01":
        project.write(f"rank{rank}.txt", "solve 1.5\n")
    assert [(region.name, region.seconds) for region in reader.read(project.folder).regions] == [("solve", 3)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_has_its_target(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_references_name_every_key_option_and_bundled_file(command):
    def words(*names):
        return set(re.findall(r"[\w-]+", " ".join((ROOT / "docs" / name).read_text() for name in names)))

    models = [model for kind in MODELS for model in command("schema", kind).json()["$defs"].values()]
    keys = {key for model in models for key in model["properties"]}
    assert keys <= words("files.md", "clusters.md", "modules.md")
    for name, each in typer.main.get_command(cli.app).commands.items():
        options = {
            option for parameter in each.params for option in parameter.opts if option.startswith("--")
        }
        assert {name, *options} <= words("commands.md")
    for kind in ("machine", "application", "tool"):
        assert set(lookup.available(kind)) <= words("status.md")


@pytest.mark.parametrize("kind", MODELS)
def test_a_schema_accepts_the_bundled_files_and_refuses_a_misspelt_key(command, kind):
    validator = jsonschema.Draft202012Validator(json.loads(command("schema", kind).out))
    for file in lookup.available(kind).values():
        # As in YAML 1.2, which editors follow, 1e-9 is a number.
        validator.validate(yaml.safe_load(re.sub(r"(?<= )(\d)e-", r"\1.0e-", Path(file).read_text())))
    assert not validator.is_valid({"descripton": "words"})
