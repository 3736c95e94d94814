"""Unpacking what was downloaded, and saying why a download failed."""

import hashlib
import io
import socket
import ssl
import subprocess
import tarfile
import threading
from contextlib import suppress

import pytest

from perfstudy.scripts import download
from support import require

FILE, LINK, HARD = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def unpacked(folder, *members):
    """Each member is a name, a type, a text or a link's target, and perhaps a mode."""
    with tarfile.open(archive := folder / "a.tar", "w") as tar:
        for name, kind, text, *mode in members:
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode = kind, (*mode, 0o644)[0]
            entry.size, entry.linkname = (len(text), "") if kind == FILE else (0, str(text))
            tar.addfile(entry, io.BytesIO(str(text).encode()))
    (source := folder / "source").mkdir()
    download.main(archive.as_uri(), hashlib.sha256(archive.read_bytes()).hexdigest(), source)
    return source


def test_modes_are_tamed_and_hard_links_and_later_members_count(tmp_path):
    source = unpacked(
        tmp_path,
        ("/run", FILE, "a", 0o4777),
        ("locked", FILE, "b", 0o000),
        ("twin", HARD, "locked"),
        ("later", LINK, "run"),
        ("alias", HARD, "later"),
        ("later", FILE, "c"),
    )
    found = {path.name: (path.read_text(), path.stat().st_mode & 0o7777) for path in source.iterdir()}
    run, locked = ("a", 0o755), ("b", 0o600)
    assert found == {"run": run, "alias": run, "locked": locked, "twin": locked, "later": ("c", 0o644)}


@pytest.mark.parametrize(
    "members",
    [
        lambda outside: [("../../outside/kept", FILE, "x")],
        lambda outside: [("out", LINK, outside), ("out/kept", FILE, "x")],
        lambda outside: [("out", LINK, outside), ("out/new", LINK, "x")],
        lambda outside: [("out", LINK, outside), ("twin", HARD, "out/kept")],
        lambda outside: [("twin", HARD, outside / "kept")],
        lambda outside: [("twin", HARD, "../../outside/kept")],
    ],
)
def test_an_archive_that_reaches_outside_is_refused(tmp_path, members):
    (outside := tmp_path / "outside").mkdir()
    (kept := outside / "kept").write_text("mine")
    with pytest.raises(subprocess.CalledProcessError):
        unpacked(tmp_path, *members(outside))
    assert [*outside.iterdir()] == [kept] and kept.read_text() == "mine" and kept.stat().st_nlink == 1


def greet_forever(server, context):
    with suppress(OSError):
        while connection := server.accept()[0]:
            with suppress(OSError):
                context.wrap_socket(connection, server_side=True).close()


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["https_proxy", "SSL_CERT_FILE"])
def test_a_failed_download_names_the_variable_to_set(project, variable):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))  # until it listens, it refuses every connection
        address = f"https://127.0.0.1:{server.getsockname()[1]}"
        if variable == "SSL_CERT_FILE":
            request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site -keyout key -out certificate"
            project.call([require("openssl", "openssl"), *request.split()])
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(project.folder / "certificate", project.folder / "key")
            server.listen()
            threading.Thread(target=greet_forever, args=(server, context), daemon=True).start()
        project.write("conda.yaml", {"channels": [f"{address}/channel"], "dependencies": ["tzdata"]})
        applications = [
            {"name": "a", "source": {"url": f"{address}/a.tgz", "sha256": "a" * 64}, "run": "true"},
            {"name": "b", "source": {"git": f"{address}/b.git", "ref": "a" * 40}, "run": "true"},
            {"name": "c", "conda": "conda.yaml", "run": "true"},
        ]
        project.write("s.yaml", {"application": applications, "repeats": 1})
        project.env |= {"XDG_CACHE_HOME": str(project.folder / "cache"), "no_proxy": "127.0.0.1"}
        project.perfstudy("run", "s.yaml", code=1)
    assert [variable in row["reason"] for row in project.rows("runs")] == [True] * 3
