"""Videos and pens that a training must not see, even as single images."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Omission:
    videos: Collection[str] = ()
    pens: Collection[str] = ()

    def covers_video(self, name: str, traits: Mapping[str, str]) -> bool:
        """`traits` is a row of metadata.csv."""
        return name in self.videos or traits.get("pen") in self.pens

    def covers_image(self, path: PurePath, traits: Mapping[str, str]) -> bool:
        """Unless metadata.csv names its video, its folder or the start of its name may."""
        if "video" in traits:
            return self.covers_video(traits["video"], traits)
        return self.covers_video(path.parent.name, traits) or any(
            path.name[: mark.start()] in self.videos for mark in re.finditer(r"[-_. ]", path.name)
        )


NOTHING = Omission()
