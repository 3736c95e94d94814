"""Damaged, foreign and re-saved files."""

import csv
import io
import re

import pytest

from perfstudy import readers
from perfstudy.readers import Unreadable
from readers import profiles

# Darshan's library runs in a process of its own, which takes a second to start.
READERS = [
    pytest.param(name, marks=pytest.mark.slow) if name == "darshan" else name for name in readers.names()
]
TEXT_READERS = sorted(set(readers.names()) - set(profiles.BUILDERS))
CSV_READERS = ["advisor", "ncu", "nsys", "rocprof", "rocprofv3", "vtune"]


def refusal(reader, path):
    with pytest.raises(Unreadable) as error:
        readers.read(reader, path)
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("reader", readers.names())
def test_nothing_to_read(reader, tmp_path):
    assert str(tmp_path) in refusal(reader, tmp_path)
    assert "no such file" in refusal(reader, tmp_path / "absent")
    (tmp_path / "empty").touch()
    assert refusal(reader, tmp_path / "empty") == f"{tmp_path / 'empty'}: the file is empty"


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("damage", ["cut", "text", "binary"])
def test_any_damaged_file_of_a_folder_is_named(reader, damage, folder_of):
    folder = folder_of(reader)
    for file in profiles.files(folder):
        whole = file.read_bytes()
        cut = whole[: len(whole) * 2 // 5 if reader == "scorep" else len(whole) * 2 // 3]
        file.write_bytes(
            {"cut": cut, "text": b"Dear reader,\nhello\n", "binary": bytes(range(256)) * 9}[damage]
        )
        if file.name == "rank0_kernel_trace.csv" and damage == "cut":
            continue  # the sums beside it are used instead
        assert file.name in refusal(reader, folder)
        file.write_bytes(whole)


@pytest.mark.parametrize("reader", readers.names())
def test_another_tools_files(reader, folder_of):
    for other in set(readers.names()) - {reader, "diagnose"}:  # which holds the files of others
        for file in profiles.files(folder_of(other)):
            if not (reader.startswith("rocprof") and "stats" in file.name):  # the two share this table
                assert file.name in refusal(reader, file)


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (
            "gprof",
            " no time accumulated\n time seconds seconds calls Ts/call Ts/call name\n 0.00 0.00 0.00 f\n",
        ),
        ("ncu", '"ID","Kernel Name","gpu__time_duration.sum"\n"","","us"\n'),
        ("papi", '{"threads": {}}'),
        ("perf", "# only the header\n"),
        ("rocprof", "Name,Calls,TotalDurationNs,AverageNs,Percentage\n"),
        ("vtune", "Function,CPU Time,Module\n"),
    ],
)
def test_no_samples_is_not_no_hotspots(reader, content, read_text):
    with pytest.raises(Unreadable, match="collected no samples"):
        read_text(reader, content)


@pytest.mark.parametrize(("reader", "emptied"), [("vtune", "hotspots.n1.csv"), ("advisor", "survey.0.csv")])
def test_a_summary_does_not_hide_that_there_are_no_samples(reader, emptied, folder_of):
    folder = folder_of(reader)
    (folder / emptied).write_text("Function Call Sites and Loops,Self Time,CPU Time\n")
    assert "no samples" in refusal(reader, folder)


@pytest.mark.parametrize(
    ("reader", "name", "content", "advice"),
    [
        ("gprof", "gmon.out", b"gmon\1\0\0\0", "gprof -b -p"),
        ("hpctoolkit", "experiment.xml", b"<HPCToolkitExperiment/>", "before 2022.10"),
        ("ncu", "a.ncu-rep", b"NVR\0", "ncu --csv"),
        ("nsys", "a.sqlite", b"SQLite format 3\0", "nsys stats"),
        ("papi", "rank_0", b'{"cpu in mhz": "2000", "threads": []}', "PAPI 6.0"),
        ("perf", "perf.data", b"PERFILE2h\0\n", "perf script"),
        ("rocprofv3", "a_results.db", b"SQLite format 3\0", "rocpd convert"),
    ],
)
def test_raw_and_older_data_get_advice(reader, name, content, advice, read_text):
    with pytest.raises(Unreadable, match=advice):
        read_text(reader, content, name)


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        ("ncu", "ID,Kernel Name,Gpu Time\n,,us\n0,k,5\n", "no column is named like a metric"),
        ("vtune", "CPU Time,Module\n3.0,heat\n", "no column of names"),
    ],
)
def test_a_table_without_the_columns_that_matter(reader, content, cause, read_text):
    with pytest.raises(Unreadable, match=cause):
        read_text(reader, content)


def test_a_rank_that_wrote_nothing(folder_of):
    folder = folder_of("mpi")
    (folder / "mpi-timer.1.json").unlink()
    assert "1 of 2 ranks" in refusal("mpi", folder)


def test_a_table_that_lost_whole_rows(folder_of):
    file = folder_of("rocprof") / "rank0.stats.csv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    assert "add up to 75 %" in refusal("rocprof", file)


def test_a_caliper_node_that_is_its_own_parent(folder_of):
    file = folder_of("caliper") / "profile.cali"
    file.write_text(file.read_text().replace("stencil,parent=20", "stencil,parent=21"))
    assert "its own parent" in refusal("caliper", file)


@pytest.mark.parametrize("reader", TEXT_READERS)
def test_saved_on_windows(reader, folder_of):
    folder = folder_of(reader)
    clean = readers.read(reader, folder)
    for file in profiles.files(folder):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert readers.read(reader, folder) == clean


def resave(folder, delimiter, change=lambda cell: cell):
    for file in profiles.files(folder):
        table = io.StringIO("A title\n\n")
        table.seek(0, io.SEEK_END)
        rows = list(csv.reader(io.StringIO(file.read_text())))
        csv.writer(table, delimiter=delimiter).writerows([*(map(change, row) for row in rows), [""] * 3])
        file.write_text(table.getvalue())


@pytest.mark.parametrize("reader", CSV_READERS)
@pytest.mark.parametrize("delimiter", ";\t")
def test_another_separator_a_title_and_empty_rows(reader, delimiter, folder_of):
    folder = folder_of(reader)
    clean = readers.read(reader, folder)
    resave(folder, delimiter)
    assert readers.read(reader, folder) == clean


def test_ncu_metrics_in_capitals(read_text):
    [kernel] = read_text("ncu", "ID,KERNEL NAME,GPU__TIME_DURATION.SUM\n,,s\n0,k,5\n").regions
    assert kernel.seconds == 5


@pytest.mark.parametrize("reader", CSV_READERS)
def test_decimal_commas_read_the_same_or_are_refused_by_name(reader, folder_of):
    folder = folder_of(reader)
    clean, swapped = readers.read(reader, folder), str.maketrans(".,", ",.")
    resave(folder, ";", lambda cell: cell.translate(swapped) if re.fullmatch(r"[\d.,e+]+s?", cell) else cell)
    if reader == "ncu":  # whose own numbers have commas between the thousands
        assert "decimal comma" in refusal(reader, folder)
    else:
        assert readers.read(reader, folder) == clean


def test_an_ambiguous_comma(read_text):
    with pytest.raises(Unreadable, match='line 2: "1,250" may have a decimal comma'):
        read_text("vtune", "Function;CPU Time\nmain;1,250\n")
