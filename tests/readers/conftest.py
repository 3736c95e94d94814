import pytest

from perfstudy import readers
from readers import profiles


@pytest.fixture
def folder_of(tmp_path):
    """A fresh copy of a reader's small profile."""
    return lambda reader: profiles.make(reader, tmp_path / reader)


@pytest.fixture
def read_text(tmp_path):
    """Read one file with this content."""

    def read(reader, content, name="profile"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return readers.read(reader, tmp_path / name)

    return read
