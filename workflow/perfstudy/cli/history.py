"""`perfstudy history`."""

import json
from typing import TYPE_CHECKING

from perfstudy.cli.parameters import AsJson, on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def history(request: "Request", as_json: AsJson = False) -> None:
    """Show the study's results over time, and where they changed."""
    from perfstudy.formatting import printable
    from perfstudy.report import history as stored
    from perfstudy.report import history_text
    from perfstudy.results.loading import machine_names, output_folder
    from perfstudy.spec.errors import InputError, Where
    from perfstudy.spec.settings import only as selector_of
    from perfstudy.spec.tree import Text

    folder = output_folder(request)
    if not (folder / stored.FILE).exists():
        raise InputError(
            f"there is no history yet. `perfstudy run {request.study}` starts it.",
            Where(folder / stored.FILE),
        )
    selector = selector_of(request.only)
    if request.machines:
        selector[Text("machine")] = [*map(Text, machine_names(request.machines))]
    trends = stored.trends_in(folder, selector)
    if as_json:
        print(json.dumps(history_text.as_json(trends), indent=1))
    elif not trends:
        print(f"No case has been measured twice. `perfstudy run {request.study} --rerun all` does that.")
    else:
        print(printable("\n".join(history_text.lines(trends))))
