"""Dividing images into parts of like size, with like images together."""

from collections import defaultdict

from faunabench.data.images import LabelledImage, natural_order
from faunabench.data.splits import guess_video
from faunabench.data.traits import flag


def partition(images: list[LabelledImage], count: int) -> list[list[LabelledImage]]:
    """A known video stays whole, unless there are too few to go round.

    So does a short numbered series. A long one, which may be a whole camera's or source's, gives
    every part an unbroken run of its challenging images and one of its others.
    """
    groups = defaultdict(list)
    for image in sorted(images, key=lambda image: natural_order(image.name)):
        groups[image.video or guess_video(image.name)].append(image)
    parts: list[list[LabelledImage]] = [[] for _ in range(count)]
    for group in sorted(groups.values(), key=len, reverse=True):
        filmed = group[0].video or "frame" in group[0].name.lower()
        if len(groups) >= count and (filmed or len(group) <= len(images) / count / 2):
            min(parts, key=len).extend(group)
            continue
        kinds = defaultdict(list)
        for image in group:
            kinds[flag(image.traits, "challenging")].append(image)
        for kind in kinds.values():
            # The smallest parts take the longer runs, but the parts keep their order in the series.
            spare = sorted(range(count), key=lambda index: len(parts[index]))[: len(kind) % count]
            start = 0
            for index, part in enumerate(parts):
                end = start + len(kind) // count + (index in spare)
                part.extend(kind[start:end])
                start = end
    return parts
