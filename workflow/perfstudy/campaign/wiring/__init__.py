"""What the Snakefile's rules ask of a study. Who reads the Snakefile decides which class answers."""

from collections.abc import Mapping
from typing import Any

from perfstudy import exits
from perfstudy.campaign.wiring import internals
from perfstudy.campaign.wiring.interface import Wiring
from perfstudy.spec.request import Request


def load(workflow: Any, config: Mapping[str, Any]) -> Wiring:
    """Plan the study for plain `snakemake`, or read the driver's plan in a stock executor's job."""
    from perfstudy.campaign.wiring.plain import PlainWiring
    from perfstudy.campaign.wiring.stock_job import StockJobWiring

    with exits.on_errors():
        request = Request.from_config(config, shared=internals.is_module(workflow))
        return PlainWiring(request, workflow) if internals.is_driver(workflow) else StockJobWiring(request)
