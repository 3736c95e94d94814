"""Why a compiler left a loop scalar, from the remarks of GCC's and Clang's vectorisers."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from perfstudy.readers.profile import Loop

_REMARK = re.compile(r"(.+?):(\d+):\d+: (?:missed|remark): +(.*?)(?: \[-Rpass.*)?$")
_ABOVE = re.compile(r"^(.*/builds/[^/]+/|(\.\./|/)+)")  # a link may give the store another path
_VERDICTS = ("couldn't vectorize loop", "loop not vectorized")
_LEAD = re.compile(r"^(loop )?not vectorized[:,] ")
# GCC tries ever shorter vectors, and reports each step. These steps are not what stopped it.
_ASIDE = re.compile(
    r"no vectype|misalignment|consecutive access|step unknown|versioning for|^bad |reduc op|basic block"
    r"|epilogue|SLP|multiple.* is unsupported|single-element|^failed$"
)


class _Remark(NamedTuple):
    file: str  # the end of its path
    line: int
    text: str


def explained(loops: Iterable[Loop], lines: Iterable[str]) -> tuple[Loop, ...]:
    """Give each scalar loop its reason. One line can have both verdicts, so the machine code decides."""
    remarks = [
        _Remark(_ABOVE.sub("", os.path.normpath(found[1])), int(found[2]), found[3])
        for found in filter(None, map(_REMARK.match, lines))
    ]
    return tuple(
        replace(loop, remark=_reason(loop, remarks)) if loop.vector_bits == 0 and loop.places else loop
        for loop in loops
    )


def _reason(loop: Loop, remarks: Sequence[_Remark]) -> str:
    """The reason is often on another line of the loop than the verdict."""
    place = loop.places[0]
    lines = {place.line, *place.body}
    texts = [
        each.text for each in remarks if each.line in lines and f"/{place.file}".endswith(f"/{each.file}")
    ]
    verdicts = [text for text in texts if text in _VERDICTS]
    if not verdicts:
        # GCC calls such a loop vectorised, and then adds the elements one by one.
        return "it keeps the order of a sum" if any("reduc op" in text for text in texts) else ""
    reasons = [text for text in texts if text not in _VERDICTS and not _ASIDE.search(text)]
    reason = _LEAD.sub("", (reasons or verdicts)[0]).rstrip(". ")
    return re.sub(r"(?<=between data-refs).*", "", reason)  # it goes on with the compiler's temporaries
