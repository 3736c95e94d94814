"""Identifies this host's processor."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from perfstudy.spec.machine import Node
from perfstudy.spec.tree import Text

# By vendor, family and model. Feature flags mislead: a virtual machine hides some of them.
_AMD = {
    0x17: {range(0x30): "zen", range(0x30, 0x100): "zen2"},
    0x19: {
        range(0x10, 0x20): "zen4",
        range(0x60, 0x80): "zen4",
        range(0x90, 0xB0): "zen4",
        range(0x100): "zen3",
    },
    0x1A: {range(0x100): "zen5"},
}
_INTEL = {
    0x3F: "haswell",
    0x4F: "broadwell",
    0x55: "skylake_avx512",
    0x6A: "icelake",
    0x6C: "icelake",
    0x8F: "sapphirerapids",
    0xCF: "emeraldrapids",
    0xAD: "graniterapids",
}
_ARM = {
    0xD0C: "neoverse_n1",
    0xD40: "neoverse_v1",
    0xD49: "neoverse_n2",
    0xD4F: "neoverse_v2",
    0x001: "a64fx",
}


def cpu_in(cpuinfo: str) -> tuple[str, str]:
    """Return the microarchitecture and the model name. An unknown CPU is named by its numbers."""
    pairs = (line.partition(":") for line in cpuinfo.partition("\n\n")[0].splitlines())
    info = {key.strip(): value.strip() for key, _, value in pairs}
    if "CPU part" in info:
        name = _ARM.get(int(info["CPU part"], 16), f"arm-{info['CPU part']}")
        return name, info.get("model name", name)
    vendor, family = info.get("vendor_id", "unknown"), int(info.get("cpu family", 0))
    model = int(info.get("model", 0)) if "vendor_id" in info else 0
    name = f"{vendor}-{family}-{model}"
    if vendor == "AuthenticAMD":
        name = next((known for models, known in _AMD.get(family, {}).items() if model in models), name)
    elif vendor == "GenuineIntel" and family == 6:
        name = _INTEL.get(model, name)
    return name, info.get("model name", name)


@cache
def cpu() -> tuple[str, str]:
    with suppress(OSError), Path("/proc/cpuinfo").open(errors="replace") as file:
        return cpu_in(file.read(8192))
    return cpu_in("")


def completed(node: Node) -> Node:
    """Fill in this host's CPU if the machine names none."""
    if node.cpu:
        return node
    name, model = cpu()
    return node.model_copy(update={"cpu": Text(name), "cpu_model": node.cpu_model or Text(model)})
