"""Which labelled sequences a study trains on, tunes on and scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from faunabench.data.splits import hold_out, split_videos

TEST_SHARE = 1 / 3
KEPT_FOR_VALIDATION = 2  # videos, in the +val setup


@dataclass(frozen=True)
class Roles:
    held_out: list[str]  # in the detectors' dataset, but kept from their training and validation
    trained_on: list[str]  # including those that choose the checkpoint
    tuned_on: list[str]
    scored: list[str]  # overlaps the two above only if there is nothing else to score
    taught: dict[str, str | None] = field(default_factory=dict)  # to trackers: "val" or None


def assign_roles(
    labelled: Mapping[str, str | None],
    dataset: Mapping[str, str | None],
    tune: bool,
    seed: int,
    teach: bool = False,
) -> Roles:
    """Both mappings hold the split that metadata.csv gives each name, if any.

    `labelled` has the study's sequences with truth; `dataset` has those in the detectors' dataset.
    With `teach`, a tracker is trained on them.
    """
    shared = {name: labelled[name] or dataset[name] for name in labelled if name in dataset}
    others = {n: split for n, split in labelled.items() if (tune or teach) and n not in dataset}
    given = shared | others
    if "test" in given.values():
        test = {name for name, split in given.items() if split == "test"}
    elif any(given.values()):
        test = {name for name, split in given.items() if not split}
    else:
        spare = len(dataset) > len(shared)  # the dataset can do without the study's sequences
        test = set(shared) if spare else hold_out(shared, TEST_SHARE, seed)
        test |= hold_out(others, TEST_SHARE, seed)

    splits = split_videos(
        {name: "test" if name in test else dataset[name] for name in dataset}, seed
    )
    trained_on = [name for name in shared if splits[name] != "test"]
    # A detector is too good on its training videos, so those serve for tuning only at a pinch.
    usable = [name for name in given if name not in test]
    validation = [name for name in usable if splits.get(name, given[name] or "val") == "val"]
    tuned_on = (validation or usable) if tune else []
    taught = {n: _if_val(splits.get(n, given[n])) for n in usable} if teach else {}
    unseen = [name for name in labelled if name not in {*trained_on, *tuned_on, *taught}]
    if test:
        unseen = [name for name in unseen if name in test or name not in given]
    return Roles(
        held_out=[name for name in shared if name in test],
        trained_on=trained_on,
        tuned_on=tuned_on,
        scored=unseen or validation or list(labelled),
        taught=taught,
    )


def fold_roles(
    pool: Mapping[str, str | None],
    dataset: Mapping[str, str | None],
    scored: list[str],
    tune: bool,
    seed: int,
) -> Roles:
    """For a fold that learns from all of `pool`. `dataset` has its detector's sequences."""
    splits = split_videos(dataset, seed)
    fresh = [name for name in pool if splits.get(name) != "train"]
    return Roles(
        held_out=[],
        trained_on=[name for name in pool if splits.get(name, "test") != "test"],
        tuned_on=(fresh or list(pool)) if tune else [],
        scored=scored,
        taught={name: _if_val(split) for name, split in pool.items()},
    )


def with_validation_joined(taught: Mapping[str, str | None], seed: int) -> dict[str, str | None]:
    """The +val setup: all but two of the validation videos join the training."""
    validation = [name for name, split in split_videos(taught, seed).items() if split == "val"]
    kept = hold_out(validation, KEPT_FOR_VALIDATION / max(1, len(validation)), seed) or validation
    return {name: "val" if name in kept else None for name in taught}


def _if_val(split: str | None) -> str | None:
    return split if split == "val" else None
