"""A published set of images as `images/`, a COCO file for each split, and `metadata.csv`."""

import shutil
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from faunabench.common.errors import InputError
from faunabench.common.files import read_json
from faunabench.data.formats.coco import read_coco
from faunabench.data.images import list_images
from faunabench.data.remote.archives import unpack
from faunabench.data.remote.catalogue import ImageSet
from faunabench.data.remote.copies import copy_images
from faunabench.data.remote.counts import Counts
from faunabench.data.remote.supply import Supply


def assemble(entry: ImageSet, supply: Supply, folder: Path, scratch: Path) -> list[dict]:
    """Fill `folder`, and return the rows of its metadata."""
    files = supply.gather([f"{split}.json" for split in entry.splits])
    splits: dict[str, str] = {}
    for split in entry.splits:
        shutil.copyfile(files[f"{split}.json"], folder / f"{split}.json")
        splits |= dict.fromkeys(_image_names(files[f"{split}.json"]), split)

    # The authors' scripts leave the images in images/, or in dev/images/ and test/images/.
    copied = {name: found[0] for name in splits if (found := supply.copies.files(f"images/{name}"))}
    if copied and not supply.at_hand(entry.archive):
        copy_images(_all_of(splits, copied, min(copied.values()).parent), folder / "images")
    else:
        archive = supply.gather([entry.archive])[entry.archive]
        unpack(archive, scratch)
        (folder / "images").mkdir()
        unpacked = {image.name: image for image in list_images(scratch)}
        for image in _all_of(splits, unpacked, archive):
            image.replace(folder / "images" / image.name)
    return [
        {"name": name, "split": split, **_traits(entry, name)} for name, split in splits.items()
    ]


def published_counts(entry: ImageSet) -> Counts:
    return {split: counts.model_dump() for split, counts in entry.splits.items()}


def count(folder: Path) -> Counts:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for image in read_coco(folder):
        counts[str(image.split)].update(images=1, boxes=len(image.xywh) + len(image.crowds))
    return {split: dict(each) for split, each in counts.items()}


def _image_names(annotations: Path) -> list[str]:
    try:
        names = [image["file_name"] for image in read_json(annotations)["images"]]
        return [PurePosixPath(name.replace("\\", "/")).name for name in names]
    except AttributeError, KeyError, TypeError:
        raise InputError(f"{annotations}: has no COCO list of images") from None


def _all_of(names: dict[str, str], images: dict[str, Path], place: Path) -> list[Path]:
    if absent := [name for name in names if name not in images]:
        raise InputError(
            f"{place}: lacks {len(absent):,} of the {len(names):,} images, such as {absent[0]}"
        )
    return [images[name] for name in names]


def _traits(entry: ImageSet, name: str) -> dict[str, object]:
    """What an image's name reveals, which is neither its pen nor the time of day."""
    prefix, _, number = PurePosixPath(name).stem.partition("_")
    source = entry.sources.get(prefix)
    challenging = None
    if source and source.challenging and number.isdecimal():
        challenging = source.challenging[0] <= int(number) <= source.challenging[1]
    return {
        "source": source and source.name,
        "pen": None,
        "night": None,
        "challenging": challenging,
    }
