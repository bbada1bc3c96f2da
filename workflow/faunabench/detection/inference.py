"""Running a detector: one path for images, folders and video."""

import itertools
import logging
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from faunabench.common.ahead import ahead
from faunabench.common.device import choose_device
from faunabench.common.errors import InputError, unknown
from faunabench.common.files import file_digest
from faunabench.common.parameters import Parameter, resolve
from faunabench.data.boxes import to_xywh
from faunabench.data.images import read_image
from faunabench.detection import checkpoints
from faunabench.detection.catalog import DETECTORS, detector_parameters, make_family, make_recipe
from faunabench.detection.family import Family, Resized
from faunabench.detection.precision import half_precision
lazy from faunabench.data.remote.catalogue import Catalogue
lazy from faunabench.data.remote.fetch import fetch

log = logging.getLogger(__name__)

MIN_SCORE = 0.001  # AP counts the faintest boxes too
MIN_VIDEO_SCORE = 0.05  # below any tracker's low band
BATCH_PIXELS = {"cpu": 2**19, "cuda": 2**23}  # a CPU is fastest while a batch fits its cache

PARAMETERS = {
    "min_score": Parameter(MIN_SCORE, f"the lowest score kept; {MIN_VIDEO_SCORE} in video", (0, 1)),
    "half": Parameter(True, "use half precision, where the device has it"),
    "batch": Parameter(0, "images at a time; 0 chooses by their size", limits=(0, 4096)),
    "swap_colours": Parameter(False, "swap red and blue, as PigBench does for MOTRv2's proposals"),
}


class Detector:
    """Detections are (n, 5) arrays: left, top, width and height in pixels, and the score."""

    def __init__(
        self,
        family: Family,
        model: nn.Module,
        *,
        half: bool = True,
        batch: int = 0,
        min_score: float | None = None,
        swap_colours: bool = False,
    ) -> None:
        """`model` is taken over, and can no longer be trained."""
        self.family, self.half, self.batch, self.min_score = family, half, batch, min_score
        self.swap_colours = swap_colours
        self.identity: Any = None  # of one that was loaded: equal only if the detections are too
        self.parameter_count = sum(weight.numel() for weight in model.parameters())
        self.device = next(model.parameters()).device
        self.model = family.for_inference(model.eval())

    @classmethod
    def load(
        cls, model: str | Path, device: str | None, overrides: Mapping[str, Any] | None = None
    ) -> Self:
        """`model` is one of our checkpoints, or a detector's name with its weights as `init`."""
        overrides = dict(overrides or {})
        if str(model) in DETECTORS:
            recipe, path, weights = _named(str(model), overrides.pop("init", None))
        else:
            path = Path(model)
            recipe, weights = _trained(path)
        size = detector_parameters(recipe["name"])["size"]
        values = resolve(
            recipe["name"], PARAMETERS | {"size": size}, {"size": recipe["size"]}, overrides
        )
        family = make_family(recipe | {"size": values.pop("size")})
        network = family.build()
        if path:
            checkpoints.load_weights(network, weights, path)
        if "min_score" not in overrides:
            del values["min_score"]
        detector = cls(family, network.to(choose_device(device)), **values)
        source = file_digest(path) if path else uuid.uuid4().hex
        detector.identity = [source, family.recipe, values, detector.device.type]
        return detector

    def detect_images(self, paths: Mapping[str, Path]) -> dict[str, np.ndarray]:
        found = self.detect(paths.values(), MIN_SCORE, read_image)
        return dict(zip(paths, found, strict=True))

    def detect(
        self,
        sources: Iterable[Any],
        default_score: float = MIN_SCORE,
        read: Callable[[Any], np.ndarray] = np.asarray,
    ) -> Iterator[np.ndarray]:
        """Yield the detections of each BGR image, while the next are decoded and resized."""
        min_score = default_score if self.min_score is None else self.min_score

        def prepare(source: Any) -> tuple[Resized, tuple[int, ...]]:
            image = read(source)
            if self.swap_colours:
                image = np.ascontiguousarray(image[..., ::-1])
            return self.family.resize(image), image.shape[1::-1]

        prepared = ahead(prepare, sources, torch.get_num_threads())
        for (height, width, _), alike in itertools.groupby(
            prepared, lambda item: item[0].image.shape
        ):
            count = self.batch or min(
                32, max(1, BATCH_PIXELS[self.device.type] // (height * width))
            )
            while batch := list(itertools.islice(alike, count)):
                found = self.predict(np.stack([resized.image for resized, _ in batch]), min_score)
                for rows, (resized, extent) in zip(found, batch, strict=True):
                    yield _in_original(rows, resized, extent)

    @torch.inference_mode()
    def predict(self, images: np.ndarray, min_score: float) -> list[np.ndarray]:
        """Corners and scores in a stack of images that the family has resized."""
        with half_precision(self.device, self.half):
            found = self.family.predict(
                self.model, torch.from_numpy(images).to(self.device), min_score
            )
        return [rows.cpu().numpy().astype(np.float64) for rows in found]


def _named(name: str, init: str | None) -> tuple[dict[str, Any], Path | None, dict[str, Any]]:
    if init is None and name in (catalogue := Catalogue.load()).entries:
        init = str(_published(catalogue, name))
    if init in (None, "coco"):
        raise InputError(f"{name}: needs trained weights; give a best.pth, or add --set init=FILE")
    recipe = make_recipe(name, {"init": init})
    if path := checkpoints.starting_point(recipe["init"], None):
        return recipe, path, checkpoints.read_weights(path)
    log.warning("%s: the weights are random", name)
    return recipe, None, {}


def _published(catalogue: Catalogue, name: str) -> Path:
    """PigBench's weights, which go into torch's cache on first use."""
    home = Path(torch.hub.get_dir(), "faunabench")
    if not (path := home / f"{name}.pth").exists():
        log.info("%s: fetching PigBench's weights into %s", name, home)
        try:
            fetch(catalogue, name, path, home / "archives")
        except InputError as error:
            raise InputError(f"{error}; for a copy, add --set init=FILE to `detect`") from None
    return path


def _trained(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    if not path.exists() and path.name == str(path) and not path.suffix:
        raise unknown("detector", path, DETECTORS)
    content = checkpoints.read(path)
    if not {"faunabench_version", "recipe", "state_dict"} <= content.keys():
        raise InputError(f"{path}: carries no recipe; use --detector NAME --set init={path}")
    return content["recipe"], content["state_dict"]


def _in_original(rows: np.ndarray, resized: Resized, extent: tuple[int, ...]) -> np.ndarray:
    """Undo the resize, clip to the image, and drop the boxes that lay in the padding."""
    corners = (rows[:, :4].reshape(-1, 2, 2) - resized.offset) / resized.scale
    xywh = to_xywh(corners.clip(0, extent).reshape(-1, 4))
    return np.column_stack([xywh, rows[:, 4]])[(xywh[:, 2:] >= 0.01).all(axis=1)]
