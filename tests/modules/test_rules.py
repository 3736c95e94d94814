"""The conflict rules of the bundled tools, and the name of the CPU that they go by."""

import pytest

from perfstudy.inputs.processor import cpu_in
from perfstudy.preflight.trial import Trial
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.load import Catalog
from perfstudy.spec.machine import Machine
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text


@pytest.fixture
def matches(tmp_path, monkeypatch):
    """Run the check script with one module loaded, and return the rules that match it."""
    context = ScriptContext(Machine(name="here"), Library.under(tmp_path))
    context.library.write()

    def of(rules, loaded):
        monkeypatch.setenv("LOADEDMODULES", loaded)
        result = Trial((), {}, rules=dict.fromkeys(rules)).run(context)
        assert result.record.ending == "ok"
        return [rule for rule in rules if result.matches[rule] == loaded]

    return of


@pytest.mark.parametrize(
    ("tool", "loaded", "attributes", "severities"),
    [
        ("rocprof", "rocm/6.2.4", {}, ["error"]),
        ("rocprof", "rocm/6.3.1", {}, []),
        ("rocprof", "rocm/5.2.0", {}, ["warning"]),
        ("rocprofv3", "rocm/6.1.3", {}, ["error"]),
        ("rocprofv3", "rocm/6.10.0", {}, []),
        ("rocprofv3", "rocm/rocm-afar-5891", {}, []),
        ("hpctoolkit", "hpctoolkit/2023.08.1", {"rocm": "6.2.4"}, ["error"]),
        ("hpctoolkit", "hpctoolkit/2024.01.1", {"rocm": "6.2.4", "openmp": "false"}, []),
        ("hpctoolkit", "rocm/6.1.3", {"openmp": "True"}, ["warning", "warning"]),
        ("scorep", "papi/7.0.1", {"cpu": "zen4"}, ["error"]),
        ("scorep", "PAPI/7.1.0-GCCcore-13.2.0", {"cpu": "zen4"}, []),
        ("papi", "PAPI/7.1.0", {"cpu": "zen2", "cpu_model": "AMD EPYC 7352 24-Core Processor"}, ["warning"]),
        ("papi", "PAPI-extras/1.0", {"cpu": "zen4"}, []),
    ],
)
def test_a_rule_matches_what_is_loaded(matches, tool, loaded, attributes, severities):
    rules = [rule for rule in Catalog().tool(Text(tool)).conflicts if selects(rule.when, attributes)]
    matched = matches([rule.module for rule in rules if rule.module], loaded)
    broken = [rule for rule in rules if not rule.module or rule.module in matched]
    assert [rule.severity for rule in broken] == severities
    assert all(rule.source for rule in broken)


@pytest.mark.parametrize(
    ("vendor", "family", "model", "name"),
    [
        ("AuthenticAMD", 23, 49, "zen2"),
        ("AuthenticAMD", 25, 1, "zen3"),
        ("AuthenticAMD", 25, 17, "zen4"),
        ("GenuineIntel", 6, 143, "sapphirerapids"),
        ("GenuineIntel", 6, 1, "GenuineIntel-6-1"),
    ],
)
def test_the_cpu_is_named_by_its_numbers_not_its_flags(vendor, family, model, name):
    info = f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\nmodel name\t: Some CPU\n"
    assert cpu_in(info) == (name, "Some CPU")
