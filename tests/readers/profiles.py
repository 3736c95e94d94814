"""A small profile for each reader: the text ones from fixtures/, the binary ones built here."""

import io
import shutil
import struct
import tarfile
from importlib.util import find_spec
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def make(reader, folder):
    """Fill `folder` as the reader's tool would, and return it."""
    if reader in BUILDERS:
        folder.mkdir(parents=True)
        BUILDERS[reader](folder)
        return folder
    return Path(shutil.copytree(FIXTURES / reader, folder))


def files(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file() and file.stat().st_size)


def darshan(folder):
    """Only Darshan can write a log, and its Python package comes with some."""
    examples = Path(find_spec("darshan").origin).parent / "examples" / "example_logs"
    shutil.copy(examples / "ior_hdf5_example.darshan", folder / "io.darshan")


def scorep(folder):
    """main calls stencil and MPI_Sendrecv. Rank 0 has two threads and rank 1 has one."""
    metrics = {  # a row for each region and a column for each thread
        "visits": ("EXCLUSIVE", "UINT64", "Q", [1, 0, 1, 100, 100, 200, 10, 0, 10]),
        "time": ("INCLUSIVE", "DOUBLE", "d", [1.375, 1, 1.625, 1, 1, 1, 0.25, 0, 0.5]),
        "PAPI_FP_OPS": ("INCLUSIVE", "UINT64", "Q", [110, 100, 210, 100, 100, 200, 0, 0, 0]),
    }
    members, anchor = {}, '<?xml version="1.0"?><cube version="4.4"><metrics>'
    for number, (name, (kind, dtype, code, values)) in enumerate(metrics.items()):
        anchor += f'<metric id="{number}" type="{kind}"><uniq_name>{name}</uniq_name>'
        anchor += f"<dtype>{dtype}</dtype></metric>"
        members[f"{number}.index"] = b"CUBEX.INDEX" + struct.pack("<ihb4i", 1, 0, 1, 3, 0, 1, 2)
        members[f"{number}.data"] = b"CUBEX.DATA" + struct.pack(f"<9{code}", *values)
    anchor += "</metrics><program>"
    for number, name in enumerate(["main", "stencil", "MPI_Sendrecv"]):
        anchor += f'<region id="{number}" begin="-1" end="-1"><name>{name}</name></region>'
    anchor += '<cnode id="0" calleeId="0"><cnode id="1" calleeId="1"/><cnode id="2" calleeId="2"/></cnode>'
    anchor += '</program><system><systemtreenode Id="0">'
    for rank, threads in enumerate([[0, 1], [2]]):
        locations = "".join(f'<location Id="{thread}"><type>thread</type></location>' for thread in threads)
        anchor += f'<locationgroup Id="{rank}"><rank>{rank}</rank>{locations}</locationgroup>'
    members["anchor.xml"] = f"{anchor}</systemtreenode></system></cube>".encode()
    with tarfile.open(folder / "profile.cubex", "w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


class _Database(bytearray):
    """An HPCToolkit file. Whatever is pointed to is put in first."""

    def __init__(self, kind):
        super().__init__(f"HPCTOOLKIT{kind}\4\0".encode().ljust(0x90, b"\0"))
        self.kind = kind

    def put(self, data):
        self += data
        return len(self) - len(data)

    def text(self, string):
        return self.put(string.encode() + b"\0")

    def section(self, at, layout, *values):
        struct.pack_into("<Q", self, at, self.put(struct.pack(layout, *values)))

    def save(self, file):
        file.write_bytes(self + f"_{self.kind}.db".encode())


def hpctoolkit(folder):
    """Rank 0 has a main and a worker thread. Rank 1 has a main thread, which waits, and a GPU stream."""
    meta = _Database("meta")
    execution = meta.put(struct.pack("<Q", meta.text("execution")))
    metrics = b"".join(
        struct.pack("<QQQH6x", meta.text(name), meta.put(struct.pack("<QH6x", execution, number)), 0, 1)
        for number, name in enumerate(["CPUTIME (sec)", "GKER (sec)"])
    )
    meta.section(0x38, "<QIBB", meta.put(metrics), 2, 32, 16)

    def context(number, name, children=b""):
        """A call of a function, or without a name a loop."""
        head = struct.pack("<QQI", len(children), meta.put(children), number)
        if name is None:
            return head + struct.pack("<4B8x", 0, 0, 1, 0)
        function = meta.put(struct.pack("<Q32x", meta.text(name)))
        return head + struct.pack("<4B8xQ", 1, 1, 0, 1, function)

    waiting = context(5, "PMPI_Sendrecv [libmpi.so]", context(6, "poll_queue [libuct.so]"))
    main = context(2, "main", context(3, None, context(4, "stencil")) + waiting + context(7, "<gpu kernel>"))
    worker = context(9, "stencil")
    entries = struct.pack("<QQIH10x", len(main), meta.put(main), 1, 1)
    entries += struct.pack("<QQIH10x", len(worker), meta.put(worker), 8, 2)
    meta.section(0x48, "<QHB", meta.put(entries), 2, 32)
    meta.save(folder / "meta.db")

    profiles = _Database("prof")
    infos = bytes(48)  # the summary
    for rank, metric, inclusive in [
        (0, 0, {1: 1.25, 2: 1.25, 3: 1.125, 4: 1}),
        (0, 0, {8: 1, 9: 1}),
        (1, 0, {1: 1.75, 2: 1.75, 3: 1, 4: 1, 5: 0.75, 6: 0.75}),
        (1, 1, {1: 0.5, 2: 0.5, 7: 0.5}),
    ]:
        values = profiles.put(b"".join(struct.pack("<Hd", metric, value) for value in inclusive.values()))
        index = profiles.put(b"".join(struct.pack("<IQ", key, at) for at, key in enumerate(inclusive)))
        identifiers = profiles.put(struct.pack("<H6xB3xI8x", 1, 2, rank))
        infos += struct.pack("<QQI4xQQ8x", len(inclusive), values, len(inclusive), index, identifiers)
    profiles.section(0x18, "<QIB", profiles.put(infos), 5, 48)
    profiles.save(folder / "profile.db")


BUILDERS = {"darshan": darshan, "hpctoolkit": hpctoolkit, "scorep": scorep}
