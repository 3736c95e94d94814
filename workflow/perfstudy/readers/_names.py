"""Symbols as the source names them."""

import re

# What GCC and Clang call the body of an OpenMP region, and the copies that they make of a function.
_OUTLINED = re.compile(r"\._omp_fn\.\d+|\.omp_outlined[\w.]*|\.omp_task_entry\.[\d.]*")
_COPY = re.compile(
    r" \[clone [^]]*\]|(?<=\w)\.(constprop|isra|part|cold|lto_priv|llvm|simdclone)(\.\d+)*(?![a-z])"
)
_NESTED = re.compile(r"([A-Za-z_]\w*)\.\d+")  # GCC numbers a procedure that another one contains
_OF_A_MODULE = re.compile(r"__(\w+?)_MOD_(\w+)|_QM(\w+?)P(\w+)")  # gfortran's and flang's


def is_outlined(symbol: str) -> bool:
    return bool(_OUTLINED.search(symbol))


def region_number(symbol: str) -> int:
    """Tell the OpenMP regions of one function apart."""
    found = _OUTLINED.search(symbol)
    return int((re.findall(r"\d+", found[0]) or [0])[-1]) if found else 0


def source_name(symbol: str) -> str:
    """A region of Clang before 17 does not tell its function, so it keeps its symbol."""
    name = _COPY.sub("", _OUTLINED.sub("", symbol))
    if nested := _NESTED.fullmatch(name):
        return nested[1]
    if found := _OF_A_MODULE.fullmatch(name):
        return "::".join(filter(None, found.groups()))
    return "main" if name == "MAIN__" else name or symbol
