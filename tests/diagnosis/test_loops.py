"""Loops, from real compilers, perf and binutils."""

import pytest

from perfstudy.analysis.diagnosis.loops import placed
from perfstudy.readers._machine_code import INSTRUCTION_SETS, Instruction, loops_in
from perfstudy.readers._names import source_name
from perfstudy.readers.profile import Loop, SourceLine
from support import require

C = """
    double a[1000], b[1000];
    __attribute__((noinline)) void kernels(int count) {
        for (int i = 0; i < 1000; i++) /* the password is swordfish */
            b[i] = b[i] / (a[i] + 2) + sizeof "hunter2";
    #pragma omp parallel
        for (int i = 1; i < count; i++)
            a[i] = a[i - 1] / 3 + b[i];
    }
    int main(void) { for (int n = 0; n < 80000; n++) kernels(1000); }
"""
FORTRAN = """
    module physics
      real(8) :: a(1000) = 0, b(1000) = 0
    contains
      subroutine kernels()
        do i = 1, 1000  ! the password is swordfish
          b(i) = b(i) / (a(i) + 2) + len("hunter2")
        end do
        !$omp parallel private(i)
        do i = 2, 1000
          a(i) = a(i - 1) / 3 + b(i)
        end do
        !$omp end parallel
      end subroutine
    end module
    use physics
    do n = 1, 80000; call kernels(); end do
    end
"""


def diagnosed(project, file, text, build, tool="diagnose"):
    require("perf", "linux-perf")
    project.write(f"src/{file}", text)
    application = {"name": "app", "source": {"path": "src"}, "run": "$build/app"}
    application["build"] = f"{build} -fopenmp $source/{file} -o app"
    project.write("s.yaml", {"application": application, "repeats": 0, "tools": [tool]})
    said = project.perfstudy("run", "s.yaml").out
    return said, [row for row in project.rows("loops") if row["file"] == file and float(row["share"]) > 0.01]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "build", "name", "lines", "reason"),
    [
        ("a.c", "gcc $CFLAGS -O3", "kernels", (3, 6), "dependence"),
        ("a.c", "clang $CFLAGS -Werror -O2", "kernels", (3, 6), "loop"),
        ("a.f90", "gfortran $FFLAGS -O3 -fno-inline", "physics::kernels", (5, 9), "dependence"),
    ],
    ids=["gcc", "clang", "gfortran"],
)
def test_each_loop_has_its_place_its_width_and_its_reason(project, file, build, name, lines, reason):
    require(build.split()[0], build.split()[0])
    _, (scalar, vector) = diagnosed(project, file, C if file == "a.c" else FORTRAN, build)
    assert (scalar["function"], vector["function"]) == (name, name)
    assert {int(vector["line"]) - lines[0], int(scalar["line"]) - lines[1]} <= {0, 1}  # its head or its body
    assert (scalar["vector_bits"], vector["vector_bits"], vector["remark"]) == ("0", "128", "")
    assert reason in scalar["remark"]
    assert not any(
        "omp_" in row["name"] and "GOMP" not in row["name"] for row in project.rows("hotspots")[:2]
    )
    page = (project.results / "s" / "report.html").read_text()
    assert "/ 3 + b" in page and "swordfish" not in page and "hunter2" not in page


@pytest.mark.slow
def test_perf_alone_sees_an_unoptimised_build_and_its_raw_data_can_be_read(project, command):
    said, loops = diagnosed(project, "a.c", C, "gcc $CFLAGS -no-pie", "perf")
    assert {(row["line"], row["vector_bits"]) for row in loops} == {("3", "0"), ("6", "0")}
    assert "is not optimised" in said
    (raw,) = project.results.rglob("perf.0.data")
    alone = raw.rename(project.folder / "recording")
    assert command("read", "--tool", "perf", alone, "--json").json()["hotspots"][0]["name"] == "kernels"


@pytest.mark.parametrize(
    ("machine", "body", "bits"),
    [
        ("AArch64", ["fmla v0.2d, v1.2d, v2.2d"], 128),
        ("AArch64", ["fmadd d0, d1, d2, d0"], 0),
        ("AArch64", ["fmla z0.d, p0/m, z1.d, z2.d"], None),
        ("Advanced Micro Devices X86-64", ["vfmadd231ps (%rax),%zmm1,%zmm0"], 512),
        ("Advanced Micro Devices X86-64", ["vmulpd %ymm0,%ymm1,%ymm0", *["vaddsd %xmm0,%xmm2,%xmm2"] * 4], 0),
        ("Advanced Micro Devices X86-64", ["pxor %xmm0,%xmm0", "add $0x1,%rax"], 0),
        ("Advanced Micro Devices X86-64", ["addsd %xmm0,%xmm1", "(bad) "], None),
    ],
)
def test_the_width_is_right_or_absent(machine, body, bits):
    lines = [*body, "b.ne 0x0" if machine == "AArch64" else "jne 0x0"]
    code = [Instruction(4 * number, *line.split(" ", 1)) for number, line in enumerate(lines)]
    assert [loop.vector_bits for loop in loops_in(code, INSTRUCTION_SETS[machine])] == [bits]


def test_an_internal_procedure_of_fortran_reads_as_in_the_source():
    symbols = ("find_residual.3", "find_residual.3._omp_fn.1", "find_residual.3512.constprop.0")
    assert {*map(source_name, symbols)} == {"find_residual"}
    others = ["[libblas.so.3]", "[python3.11]", ".omp_outlined..2"]
    assert [*map(source_name, others)] == others


def test_names_read_as_in_the_source():
    symbols = (
        "__advec_mod_MOD_advec._omp_fn.3",
        "solve.constprop.0.isra.0",
        "ns::f.omp_outlined_debug__",
        "a.partial",
    )
    assert [*map(source_name, symbols)] == ["advec_mod::advec", "solve", "ns::f", "a.partial"]


def test_only_the_studys_own_open_source_is_shown(tmp_path):
    source = tmp_path / "builds" / "one" / "source"
    (source / ".keys").mkdir(parents=True)
    for file in (
        tmp_path / "outside.c",
        *(source / name for name in ("own.c", "private.c", ".keys/a.c", "env")),
    ):
        file.write_text('call("token"); // note\n')
    (source / "private.c").chmod(0o600)
    (source / "link.c").symlink_to(tmp_path / "outside.c")

    def shown(name, build="one"):
        loop = Loop("f", 1, 0, places=(SourceLine("f", f"{source}/{name}", 1),))
        return placed(loop, 1, {build: source.parent}).source_lines()[0]

    assert shown("own.c") == {1: 'call("…");'}
    assert not shown("own.c", build="another")
    assert not any(map(shown, ["link.c", "../../../outside.c", "private.c", ".keys/a.c", "env"]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.f90", "call run('me:&\n  ! it's hunter2\n\n  &hunter2')\nx = 1\n"),
        ("a.F90", "y = 2 /* hunter2\nhunter2 */\nx = 1\n"),
        ("a.f", "      call run('me:\nc it's hunter2\n     &hunter2')\n      x = 1\n"),
        ("a.f", f"{'      x = 1':72}hunter2\n"),
    ],
)
def test_no_string_or_comment_of_fortran_is_shown(tmp_path, name, text):
    source = tmp_path / "builds" / "one" / "source"
    source.mkdir(parents=True)
    (source / name).write_text(text)
    place = SourceLine("f", f"{source}/{name}", 1, (text.count("\n"),))
    lines, _ = placed(Loop("f", 1, 0, places=(place,)), 1, {"one": source.parent}).source_lines()
    assert "hunter2" not in str(lines) and lines[text.count("\n")].strip() == "x = 1"


@pytest.mark.slow
def test_files_of_one_name_keep_their_own_reasons(project):
    require("perf", "linux-perf")
    loops = {"a": "x[i] = x[i - 1] / 3 + 1;", "b": "sum += x[i] * x[i];"}
    for name, body in loops.items():
        code = f"double {name}(double *x, int n) {{\ndouble sum = 0;\nfor (int i = 1; i < n; i++) {body}\n"
        project.write(f"src/{name}/k.c", code + "return sum; }")
    calls = "for (int n = 0; n < 80000; n++) a(x, 1000), b(x, 1000);"
    project.write("src/m.c", f"double x[1000], a(double *, int), b(double *, int); int main() {{ {calls} }}")
    build = "cp -r $source/* .; for d in a b; do (cd $d; gcc $CFLAGS -O3 -c k.c); done; gcc m.c ?/k.o"
    application = {"name": "app", "source": {"path": "src"}, "build": build, "run": "$build/a.out"}
    project.write("s.yaml", {"application": application, "repeats": 0, "tools": "diagnose"})
    project.perfstudy("run", "s.yaml")
    reasons = {row["file"]: row["remark"] for row in project.rows("loops")}
    assert "dependence" in reasons["a/k.c"] and reasons["b/k.c"] == "it keeps the order of a sum"
