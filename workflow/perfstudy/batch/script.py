"""The batch script that runs a pack's tasks in turn."""

from collections.abc import Sequence
from dataclasses import asdict
from shlex import quote
from string import Template

from perfstudy.batch.dialect import dialect
from perfstudy.batch.ledger import Ledger
from perfstudy.batch.site import Request


def script(request: Request, commands: Sequence[str], ledger: Ledger, token: str) -> str:
    scheduler, shape = dialect(request.site.kind), request.shape
    counts = {**asdict(shape), "ranks_per_node": shape.ranks_per_node, "gpus_per_node": shape.gpus_per_node}
    size = Template(request.site.request).safe_substitute(counts) or None
    options = [
        *scheduler.options(request, size, ledger.file(token, "log")),
        *request.site.options,
        *shape.options,
    ]
    lines = [
        "#!/usr/bin/env bash",
        *(f"{scheduler.DIRECTIVE} {option}" for option in options),
        "",
        f"ledger={quote(str(ledger.folder / token))}",
        f'echo "${scheduler.JOB_ID_VARIABLE}" >"$ledger.began"',
        "started=0",
        """trap 'echo "$started" >"$ledger.ended"' EXIT""",
        "trap 'exit 143' TERM",
        "",
        *(f"started={number}; ({command})" for number, command in enumerate(commands, 1)),
        "exit 0 # each task has recorded its own end",
    ]
    return "\n".join(lines) + "\n"
