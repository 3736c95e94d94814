"""What the Snakefile's rules ask of a study. Who reads the Snakefile decides which class answers."""

from collections.abc import Mapping
from typing import Any

from perfstudy.campaign import exits
from perfstudy.campaign.wiring import internals
from perfstudy.campaign.wiring.base import Wiring
from perfstudy.campaign.wiring.plain import PlainWiring
from perfstudy.campaign.wiring.remote import RemoteWiring
from perfstudy.spec.request import Request

handed_over: list[Wiring] = []  # by `perfstudy run`, which has planned already


def load(workflow: Any, config: Mapping[str, Any]) -> Wiring:
    if handed_over:
        return handed_over.pop()
    with exits.on_errors():
        request = Request.from_config(config, shared=internals.is_module(workflow))
        return PlainWiring(request, workflow) if internals.is_driver(workflow) else RemoteWiring(request)
