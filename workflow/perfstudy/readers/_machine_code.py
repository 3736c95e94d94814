"""The loops of a function and their vector widths, from what objdump prints."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Instruction(NamedTuple):
    address: int
    mnemonic: str
    operands: str


class Meaning(NamedTuple):
    """What an instruction tells about its loop. Its width is 0 if scalar, and None if not known."""

    kind: str = ""  # "float", "integer" (on vectors), "move" (of vectors), "jump", "branch" or "return"
    bits: int | None = 0
    element_bits: int = 0
    walks_memory: bool = False


@dataclass(frozen=True)
class InstructionSet:
    architecture: str  # as objdump names it
    meaning: Callable[[Instruction], Meaning]


@dataclass(frozen=True)
class MachineLoop:
    start: int
    branch: int  # the address of the jump back
    addresses: tuple[int, ...]  # of its instructions, without those of inner loops
    vector_bits: int | None
    element_bits: int  # of its floating-point numbers, or 0 if it computes with none
    walks_memory: bool


_X86_FLOAT = re.compile(
    r"v?(?:h?add|h?sub|addsub|mul|div|sqrt|min|max|rcp\d*|rsqrt\d*|round|dp|fn?m(?:add|sub){1,2}\d*)([sp])([sdh])"
)
_X86_VECTOR_INTEGER = re.compile(r"v?p(add|sub|mul|madd|min|max|sad|avg|abs|dp|cmp|sll|srl|sra)\w*")
_X86_VECTOR_MOVE = re.compile(r"v?(mov(nt|[au])p[sd]|movntdq|movdq[au]\d*)")
_ARM_FLOAT = re.compile(r"f(add|addp|adda|sub|n?mul|div|sqrt|min\w*|max\w*|n?ml[as]|n?m(add|sub|ad|sb)|abd)")
_ELEMENT_BITS = {"b": 8, "h": 16, "s": 32, "d": 64}


def _x86(instruction: Instruction) -> Meaning:
    _, mnemonic, operands = instruction
    if mnemonic == "(bad)" or "%tmm" in operands:
        return Meaning("float", None)
    if mnemonic.startswith(("j", "ret")):
        return Meaning("return" if mnemonic[0] == "r" else "jump" if mnemonic.startswith("jmp") else "branch")
    bits = 512 if "%zmm" in operands else 256 if "%ymm" in operands else 128
    has_address = bool(re.search(r"\((?!%r(ip|sp|bp)\))", operands))  # but not of a plain variable
    walks = has_address and not mnemonic.startswith(("lea", "nop"))
    if found := _X86_FLOAT.fullmatch(mnemonic):
        return Meaning("float", bits if found[1] == "p" else 0, _ELEMENT_BITS[found[2]], walks)
    if re.fullmatch(r"f(add|sub|mul|div|sqrt)\w*", mnemonic):
        return Meaning("float", 0, 80, walks)
    if _X86_VECTOR_INTEGER.fullmatch(mnemonic) and re.search("%[xyz]mm", operands):
        return Meaning("integer", bits, 0, walks)
    return Meaning("move" if walks and _X86_VECTOR_MOVE.fullmatch(mnemonic) else "", bits, 0, walks)


def _aarch64(instruction: Instruction) -> Meaning:
    _, mnemonic, operands = instruction
    if mnemonic in ("b", "ret"):
        return Meaning("jump" if mnemonic == "b" else "return")
    if re.fullmatch(r"b\.\w+|[ct]bn?z", mnemonic):
        return Meaning("branch")
    if mnemonic in (".inst", "udf") or re.search(r"\bz(\d+|a\w*)\.", operands):
        return Meaning("float", None)  # SVE has the processor's width
    walks = bool(re.search(r"\[x(?!29)", operands))
    if lanes := re.search(r"\bv\d+\.(\d+)([bhsd])", operands):
        element = _ELEMENT_BITS[lanes[2]]
        if _ARM_FLOAT.fullmatch(mnemonic):
            return Meaning("float", int(lanes[1]) * element, element)
        if re.fullmatch(r"add|sub|mul|ml[as]|[su](min|max|dot|add\w+)|cm\w+", mnemonic):
            return Meaning("integer", int(lanes[1]) * element)
    if _ARM_FLOAT.fullmatch(mnemonic):
        return Meaning("float", 0, _ELEMENT_BITS.get(operands[0], 64))
    return Meaning("move" if walks and operands.startswith("q") else "", 128, 0, walks)


# By what readelf calls the machine.
INSTRUCTION_SETS = {
    "Advanced Micro Devices X86-64": InstructionSet("i386:x86-64", _x86),
    "AArch64": InstructionSet("aarch64", _aarch64),
}


def loops_in(code: Sequence[Instruction], known: InstructionSet) -> list[MachineLoop]:
    """Return a loop for each place that the code jumps back to, the smallest first."""
    meanings = {each.address: known.meaning(each) for each in code}
    returns = [address for address, meaning in meanings.items() if meaning.kind == "return"]
    ends: dict[int, int] = {}
    for address, _, operands in code:
        kind, target = meanings[address].kind, re.search(r"(?:^|\s)0x([0-9a-f]+)$", operands)
        if (
            kind in ("jump", "branch")
            and target
            and code[0].address <= (start := int(target[1], 16)) <= address
        ):
            # A rare path lies behind the function's end, and jumps back into the usual one.
            has_passed_the_end = any(start <= each < address for each in returns)
            if not has_passed_the_end or (kind == "branch" and start not in ends):
                ends[start] = address
    loops, free = [], dict(meanings)
    for start, branch in sorted(ends.items(), key=lambda span: span[1] - span[0]):
        if own := {address: free.pop(address) for address in [*free] if start <= address <= branch}:
            loops.append(summary_of(own, start, branch))
    return loops


def summary_of(meanings: dict[int, Meaning], start: int, branch: int) -> MachineLoop:
    """The width is that of most of its arithmetic, so a sum that is added up lane by lane is scalar."""
    by_kind = (
        [each for each in meanings.values() if each.kind == kind] for kind in ("float", "integer", "move")
    )
    telling = next(filter(None, by_kind), [Meaning()])
    widths = Counter(each.bits for each in telling)
    bits = None if None in widths else max(widths, key=lambda each: (widths[each], each))
    element_bits = max(each.element_bits for each in telling)
    walks = any(each.walks_memory for each in meanings.values())
    return MachineLoop(start, branch, tuple(meanings), bits, element_bits, walks)
