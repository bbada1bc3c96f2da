"""How a network and its training are declared: as plain data, which needs no torch."""

from dataclasses import dataclass, replace
from typing import Any, Self

from faunabench.common.parameters import Parameter

PUBLISHED_STARTS = ("coco", "dancetrack")  # as `init`: the weights at `starting_point`


@dataclass(frozen=True)
class Declaration:
    """A recipe is `fixed`, plus the values of `parameters`, plus its `name`."""

    family: str  # "module:class" of the code that the recipe sets up
    parameters: dict[str, Parameter]  # what users may set
    fixed: dict[str, Any]  # the rest, in types that JSON has
    starting_point: str | None = None  # the URL of the published weights that it starts from

    def changed(self, **changes: Any) -> Self:
        """The same, with other defaults for parameters and other fixed values."""
        parameters = {
            name: replace(parameter, default=changes.pop(name, parameter.default))
            for name, parameter in self.parameters.items()
        }
        return replace(self, parameters=parameters, fixed=self.fixed | changes)


def training_parameters(
    *, epochs: int, size: int, batch: int, lr: float, init: str = "coco"
) -> dict[str, Parameter]:
    """The parameters that every detector takes."""
    return {
        "epochs": Parameter(epochs, "passes over the training images", limits=(1, 100_000)),
        "size": Parameter(size, "long side of the network's input, pixels", limits=(64, 8192)),
        "batch": Parameter(batch, "images in a step, over all ranks", limits=(1, 4096)),
        "lr": Parameter(lr, "base learning rate", limits=(0, 1)),
        "init": Parameter(init, "a checkpoint, coco, or none for random weights"),
        "amp": Parameter(False, "train in mixed precision, where the device has it"),
        "validations": Parameter(0, "how often to validate; 0 is every epoch", limits=(0, 100_000)),
        "patience": Parameter(
            0, "stop after so many epochs without a better AP; 0 never does", limits=(0, 100_000)
        ),
    }
