"""Finding readers, ours and other packages'."""

import os
import subprocess
import sys

import pytest

from perfstudy import readers


def python(code, *paths):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*map(str, paths), *sys.path])}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip()


def test_another_package_adds_a_reader(tmp_path):
    (tmp_path / "ticks.py").write_text(
        "from perfstudy.readers import Profile, Region\n"
        "VERSION = 7\n"
        "def read(path): return Profile((Region('cpu', 'all', float(path.read_text())),))\n"
    )
    package = tmp_path / "ticks-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: ticks\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[perfstudy.readers]\nticker = ticks\n")
    (tmp_path / "out").write_text("2.5")
    code = (
        "from pathlib import Path; from perfstudy.readers import *;"
        f"profile = read('ticker', Path({str(tmp_path / 'out')!r}));"
        "print('ticker' in names(), version('ticker'), profile.regions[0].seconds)"
    )
    assert python(code, tmp_path) == "True 7 2.5"


def test_an_unknown_reader(tmp_path):
    with pytest.raises(readers.Unreadable, match=r'no reader is called "pref"; there are .*perf'):
        readers.read("pref", tmp_path)


def test_listing_the_readers_imports_nothing_heavy():
    code = "import sys, perfstudy.readers as r; r.names(); print({'numpy', 'pandas'} & {*sys.modules})"
    assert python(code) == "set()"


@pytest.mark.parametrize(
    ("reader", "library"), [("scorep", "pycubexr"), ("caliper", "caliperreader"), ("darshan", "darshan")]
)
def test_a_reader_without_its_library_says_so_and_still_knows_its_stored_profiles(
    tmp_path, folder_of, reader, library
):
    folder = folder_of(reader)
    (absent := tmp_path / "absent").mkdir()
    (absent / f"{library}.py").write_text("raise ImportError('no wheel')")
    code = (
        f"from pathlib import Path; from perfstudy.readers import *; print(version({reader!r}))\n"
        f"try: read({reader!r}, Path({str(folder)!r}))\nexcept Unreadable as problem: print(problem)"
    )
    version, problem = python(code, absent).splitlines()
    assert int(version) == readers.version(reader)
    assert "library cannot be loaded here" in problem and "no wheel" in problem and "damaged" not in problem
