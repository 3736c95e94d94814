"""py-spy's samples in speedscope's format, one file for each rank."""

import json
from pathlib import Path, PurePath
from typing import Any

from perfstudy.readers._files import find, reading, text
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile

VERSION = 1


def read(path: Path) -> Profile:
    tally, files = Tally(), find(path, "*.json")
    for file in files:
        with reading(file, "py-spy's speedscope output"):
            record = json.loads(text(file))
            names = [_name(frame) for frame in record["shared"]["frames"]]
            seconds: dict[tuple[int, ...], float] = {}
            for thread in record["profiles"]:
                if thread["unit"] != "seconds":
                    raise ValueError(f"its unit is {thread['unit']}; record it with py-spy 0.4 or later")
                for frames, weight in zip(thread["samples"], thread["weights"], strict=True):
                    seconds[tuple(frames)] = seconds.get(tuple(frames), 0) + weight
            for frames, time in seconds.items():
                if stack := [names[index] for index in frames if names[index]]:
                    tally.add("cpu", stack[-1], time, rank=file)
                    tally.stack(stack, time)
            tally.samples += sum(len(thread["samples"]) for thread in record["profiles"])
    return tally.profile(covered=len(files)) if tally.seconds("cpu") else Profile()


def _name(frame: dict[str, Any]) -> str:
    """Return "" for a frame that stands for a process, which has no file."""
    return f"{frame['name']} ({PurePath(frame['file']).name})" if frame.get("file") else ""
