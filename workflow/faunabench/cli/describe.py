from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from faunabench.cli.options import add_output, add_seed
from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_json, staged_folder
lazy from faunabench.data.datasets import is_dataset, open_dataset
lazy from faunabench.data.sequences import find_sequences, given_splits
lazy from faunabench.data.splits import read_metadata
lazy from faunabench.data.statistics import Video, image_tables, video_tables
lazy from faunabench.reporting.dataset_figures import image_figures, video_figures
lazy from faunabench.reporting.spreadsheets import to_csv
lazy from faunabench.reporting.style import save_figure


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="labelled images, or sequences")
    parser.add_argument(
        "--splits",
        type=Path,
        metavar="FILE",
        help='JSON such as {"SEQUENCE": "test"}, which overrides metadata.csv',
    )
    parser.add_argument("--no-figures", action="store_true", help="write only the tables")
    add_seed(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    if args.data.exists() and is_dataset(args.data, partly=True):
        if args.splits:
            raise InputError(f"{args.data}: holds images, and --splits is for sequences")
        with open_dataset(args.data, args.seed) as images:
            _write(image_tables(images), image_figures(images), args)
        return
    sequences = find_sequences(args.data)
    splits, metadata = given_splits(args.data, sequences), read_metadata(args.data)
    if args.splits:
        splits |= _read_splits(args.splits, list(splits))
    videos = [
        Video.inspect(each, splits[each.name], metadata.get(each.name, {})) for each in sequences
    ]
    _write(video_tables(videos), video_figures(videos), args)


def _read_splits(file: Path, known: list[str]) -> dict[str, str]:
    splits = read_json(file)
    if not isinstance(splits, dict):
        raise InputError(f"{file}: is not a mapping from sequences to splits")
    for name, split in splits.items():
        if name not in known:
            raise InputError(f"{file}: {unknown('sequence', name, known)}")
        if not isinstance(split, str) or split in ("", "all"):
            raise InputError(f"{file}: {split!r}, given for {name}, cannot name a split")
    return splits


def _write(
    tables: Mapping[str, pd.DataFrame], figures: Iterable[tuple[str, Figure]], args: Namespace
) -> None:
    with staged_folder(args.output) as scratch:
        for name, table in tables.items():
            (scratch / f"{name}.csv").write_text(to_csv(table), encoding="utf-8")
        for name, figure in () if args.no_figures else figures:
            save_figure(figure, scratch, name)
