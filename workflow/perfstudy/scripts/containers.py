"""What a script needs to know to enter its container."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from perfstudy.plan.steps import Layer


@dataclass(frozen=True)
class ContainerUse:
    image: Path
    pulled_by: Path | None  # the record of the step that pulled it
    bound: list[Path]
    names: list[str]  # the study's environment variables, which must win over the image's

    @classmethod
    def of(
        cls, layers: Sequence[Layer], folders: Sequence[Path], pulled_into: Path | None
    ) -> "ContainerUse | None":
        """Return None if there is no container, or if it has yet to be pulled."""
        if own := next((layer.container.image for layer in layers if layer.container), None):
            image, record = own.path, None
        elif pulled_into:
            image, record = pulled_into / "source" / "image.sif", pulled_into / "record"
        else:
            return None
        files = (file.path for layer in layers for file in layer.files.values())
        names = dict.fromkeys(name for layer in layers for name in layer.env)
        return cls(image, record, [*dict.fromkeys([*folders, *files])], [*names])
