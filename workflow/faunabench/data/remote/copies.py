"""What the user already has. It is only ever read."""

import shutil
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from faunabench.common.errors import InputError
from faunabench.data.images import IMAGE_SUFFIXES, list_files
from faunabench.data.remote.disk import require_space
from faunabench.data.remote.integrity import check_image

_SUFFIXES = IMAGE_SUFFIXES | {".json", ".pth", ".txt", ".zip"}


class Copies:
    def __init__(self, paths: Collection[Path]) -> None:
        self.given = bool(paths)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_folder: dict[tuple[str, ...], Path] = {}
        for path in paths:
            if not path.exists():
                raise InputError(f"{path}: no such file or folder")
            files = list_files(path.resolve(), _SUFFIXES) if path.is_dir() else [path.absolute()]
            for file in files:
                self._by_name[file.name].append(file)
                self._by_folder.setdefault(file.parts[-3:-1], file.parent)

    def files(self, ending: str) -> list[Path]:
        """The files, at any depth, whose paths end like this."""
        parts = PurePosixPath(ending).parts
        found = self._by_name.get(parts[-1], [])
        return [file for file in found if file.parts[-len(parts) :] == parts]

    def folder(self, parent: str, name: str) -> Path | None:
        return self._by_folder.get((parent, name))


def copy_images(images: list[Path], folder: Path) -> None:
    """Unpacked images have no checksums, so each is read to its end."""
    require_space((folder, sum(image.stat().st_size for image in images)))
    folder.mkdir(parents=True)
    for image in images:
        check_image(image)
        shutil.copyfile(image, folder / image.name)
