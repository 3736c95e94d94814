"""Seeded damage to every format, in a process whose memory and CPU time are limited.

For a longer search: `PYTHONPATH=tests python tests/readers/test_fuzz.py READER ROUNDS FOLDER`.
"""

import os
import random
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from perfstudy import readers
from readers import profiles

AWKWARD = [
    b"\0" * 8,
    b"\xff" * 8,
    b"\xff\xff\xff\x7f",
    b"-1",
    b"nan",
    b"1e999",
    b"9" * 400,
    b'"',
    b"\n",
    b",",
    b"|",
]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at, source = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        awkward, size = chance.choice(AWKWARD), chance.choice([1, 8, 60])
        match chance.randrange(7):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + size]
            case 2:
                data[at : at + 1] = chance.randbytes(1)
            case 3:
                data[at : at + len(awkward)] = awkward
            case 4:
                data[at:at] = awkward
            case 5:  # a pointer to somewhere else
                data[at : at + size] = data[source : source + size]
            case 6:  # a long run, to find patterns that backtrack
                data[at:at] = data[at : at + min(size, 8)] * 10_000
    return data


def fuzz(reader, rounds, folder):
    """Anything but a profile or `Unreadable` ends the process, and leaves the input in `folder`."""
    files, chance, refused = profiles.files(profiles.make(reader, folder)), random.Random(reader), 0
    readers.read(reader, folder)
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    for _ in range(rounds):
        file = chance.choice(files)
        whole = file.read_bytes()
        file.write_bytes(damaged(whole, chance))
        used = resource.getrusage(resource.RUSAGE_SELF)
        resource.setrlimit(
            resource.RLIMIT_CPU, (int(used.ru_utime + used.ru_stime) + 5, resource.RLIM_INFINITY)
        )
        try:
            readers.read(reader, folder).hotspots()
        except readers.Unreadable as error:
            assert not isinstance(error.__cause__, MemoryError | subprocess.TimeoutExpired)
            refused += 1
        file.write_bytes(whole)
    assert refused


@pytest.mark.slow
@pytest.mark.parametrize("reader", readers.names())
def test_damage_never_hangs_crashes_or_exhausts_memory(reader, tmp_path):
    rounds = 6 if reader == "darshan" else 200
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, __file__, reader, str(rounds), tmp_path / reader], env=environment, check=True
    )


if __name__ == "__main__":
    fuzz(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
