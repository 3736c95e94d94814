"""What a PBS or Torque server says of its nodes, and of the queues that this user can submit to."""

import getpass
import grp
import os
import re
from contextlib import suppress
from typing import Any

from perfstudy.batch.schedulers.base import NoAnswer, ask, one_line, output_of

Fields = dict[str, str]
_OF_A_NODE = {"cores": r"resources_available\.ncpus|np", "gpus": r"resources_available\.ngpus|gpus"}
_LIMITS = {
    "min_nodes": "resources_min.nodect",
    "max_nodes": "resources_max.nodect",
    "min_time": "resources_min.walltime",
    "max_time": "resources_max.walltime",
}


def describe_site(node: dict[str, Any]) -> list[dict[str, Any]]:
    if (answer := ask("qstat", "-Qf")).returncode:
        raise NoAnswer(one_line(answer.stderr))
    nodes = output_of("pbsnodes", "-a")
    for key, names in _OF_A_NODE.items():
        if count := max(map(int, re.findall(rf"^\s+(?:{names}) = (\d+)$", nodes, re.M)), default=0):
            node[key] = count
    queues = _blocks("Queue", answer.stdout)
    server = next(iter(_blocks("Server", output_of("qstat", "-Bf")).values()), {})
    found = []
    for name in sorted(queues, key=lambda name: name != server.get("default_queue")):
        queue = queues[name]
        if _is_open(queue) and queue.get("from_route_only", "").lower() != "true":
            # A routing queue takes what one of its destinations takes.
            routes: list[Fields] = [{}]
            if "route_destinations" in queue:
                destinations = map(str.strip, queue["route_destinations"].split(","))
                routes = [queues[each] for each in destinations if _is_open(queues.get(each, {}))]
            for route in routes:
                fields = server | route | queue
                limits = {key: fields[field] for key, field in _LIMITS.items() if field in fields}
                found.append({"name": name} | {k: int(v) if v.isdigit() else v for k, v in limits.items()})
    return found


def _blocks(kind: str, text: str) -> dict[str, Fields]:
    blocks = re.split(rf"^{kind}: *", text.replace("\n\t", ""), flags=re.M)[1:]
    return {block.split()[0]: fields_in(block) for block in blocks}


def fields_in(block: str) -> Fields:
    return dict(re.findall(r"^ +([\w.]+) = (.*)$", block, re.M))


def _is_open(queue: Fields) -> bool:
    groups = []
    for number in (os.getgid(), *os.getgroups()):
        with suppress(KeyError):
            groups.append(grp.getgrgid(number).gr_name)
    is_on = all(queue.get(key, "").lower() == "true" for key in ("enabled", "started"))
    return is_on and _admits(queue, "user", [getpass.getuser()]) and _admits(queue, "group", groups)


def _admits(queue: Fields, kind: str, names: list[str]) -> bool:
    """Go by the first entry of the access list that names us. A minus denies."""
    if queue.get(f"acl_{kind}_enable", "").lower() != "true":
        return True
    entries = (entry.strip().partition("@")[0] for entry in queue.get(f"acl_{kind}s", "").split(","))
    return not next((entry for entry in entries if entry.lstrip("+-") in (*names, "*")), "-").startswith("-")
