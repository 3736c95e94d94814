"""The conflict rules of the bundled tools, and the name of the CPU that they go by."""

import pytest

from perfstudy.plan.host import cpu_in
from perfstudy.preflight import conflicts
from perfstudy.spec.load import Catalog
from perfstudy.spec.tree import Text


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
def test_a_rule_matches_what_is_loaded(tool, loaded, attributes, severities):
    broken = [
        rule for rule, _ in conflicts.broken(Catalog().tool(Text(tool)).conflicts, attributes, [loaded])
    ]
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
