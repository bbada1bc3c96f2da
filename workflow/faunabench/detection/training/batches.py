"""Training batches. Each follows from the seed and its step, whatever the ranks or restarts."""

import functools
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from torch.utils.data import DataLoader, Dataset

from faunabench.data.boxes import to_xyxy
from faunabench.data.images import LabelledImage, read_image
from faunabench.detection.family import Family, Progress, Sample
from faunabench.detection.training.ranks import Ranks

CACHE_BYTES = 2**30


class Samples(Sequence[Sample]):
    """Labelled images, read on demand. With an interpolation, they are shrunk and kept."""

    def __init__(self, images: list[LabelledImage], size: int, shrinking: int | None) -> None:
        self._images, self._size, self.shrinking = images, size, shrinking
        self._cache: dict[int, Sample] = {}

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, index: Any) -> Any:
        if index in self._cache:
            return self._cache[index]
        image = read_image(self._images[index].path)
        extent = np.array(image.shape[1::-1])
        xyxy = to_xyxy(self._images[index].xywh).clip(0, np.tile(extent, 2))
        xyxy = xyxy[(xyxy[:, 2:] > xyxy[:, :2]).all(axis=1)]
        if self.shrinking is not None and extent.max() > self._size:
            shrunk = np.maximum(1, np.rint(extent * self._size / extent.max())).astype(int)
            image = cv2.resize(image, shrunk.tolist(), interpolation=self.shrinking)
            xyxy = xyxy * np.tile(shrunk / extent, 2)
        sample = Sample(image, xyxy.astype(np.float32))
        if self.shrinking is not None and len(self._cache) * image.nbytes < CACHE_BYTES:
            self._cache[index] = sample
        return sample


class Steps[Item](Dataset):
    """Item `step` is this rank's share of that step's batch, drawn from `count` sources."""

    def __init__(
        self, recipe: Mapping[str, Any], count: int, per_epoch: int, seed: int, ranks: Ranks
    ) -> None:
        self._count, self._seed = count, seed
        self._batch, self._epochs = recipe["batch"], recipe["epochs"]
        self._slots = range(ranks.index, self._batch, ranks.count)
        self._steps_per_epoch = math.ceil(per_epoch / self._batch)

    def make(self, index: int, progress: Progress, rng: np.random.Generator) -> Item:
        raise NotImplementedError

    def progress(self, step: int) -> Progress:
        return Progress(step, self._steps_per_epoch, self._epochs)

    def __len__(self) -> int:
        return self.progress(0).steps

    def __getitem__(self, step: int) -> list[Item]:
        progress = self.progress(step)
        order = _shuffled(self._count, self._seed, progress.epoch)
        first = step % self._steps_per_epoch * self._batch
        batch = []
        for slot in self._slots:
            rng = np.random.default_rng([self._seed, step, slot, 1])
            random.seed(int(rng.integers(2**32)))
            np.random.seed(rng.integers(2**32))  # noqa: NPY002 (mmdet's transforms draw from it)
            index = int(order[(first + slot) % len(order)])  # an epoch's last batch is filled up
            batch.append(self.make(index, progress, rng))
        return batch

    def starting_at(self, step: int, workers: int) -> Iterable[list[Item]]:
        """The remaining batches, made ahead by worker processes if there are any."""
        steps = range(step, len(self))
        return DataLoader(self, None, sampler=steps, num_workers=workers, collate_fn=list)


class Batches(Steps[Sample]):
    """Of a detector's augmented images."""

    def __init__(
        self, family: Family, images: list[LabelledImage], seed: int, ranks: Ranks
    ) -> None:
        recipe = family.recipe
        per_epoch = max(len(images), recipe.get("min_epoch_images", 0))
        super().__init__(recipe, len(images), per_epoch, seed, ranks)
        self._family, self._images = family, images
        self._samples = Samples(images, recipe["size"], None)

    def make(self, index: int, progress: Progress, rng: np.random.Generator) -> Sample:
        if (shrinking := self._family.shrinking_beforehand(progress)) != self._samples.shrinking:
            self._samples = Samples(self._images, self._family.recipe["size"], shrinking)
        return self._family.augment(self._samples, index, progress, rng)


@functools.lru_cache(maxsize=1)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
