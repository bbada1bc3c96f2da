"""Taking a person's and a site's names out of what is published."""

import getpass
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Scrubber:
    """Known folders get their names in the artifact; other paths outside keep their last part."""

    def __init__(self, places: Mapping[Path, str]) -> None:
        self._places = {
            str(form): name for path, name in places.items() for form in (path, path.absolute())
        }
        longest_first = sorted(self._places, key=len, reverse=True)
        self._known = re.compile(
            rf"(?:^|(?<==)|(?<=tracks:))(?:\./)?({'|'.join(map(re.escape, longest_first))})(/|$)"
        )

    def text(self, text: str) -> str:
        """For one argument or value, in which a path runs from the start or an `=` to the end."""
        text = self._known.sub(lambda found: self._renamed(*found.groups()), text, count=1)
        text = re.sub(r"(^|=|tracks:)(?:/|~|\.\./).*?([^/]*)/?$", r"\1elsewhere/\2", text)
        text = re.sub(r"^--account=.*", "--account=ACCOUNT", text)
        return re.sub(rf"(?<=/){re.escape(getpass.getuser())}(?=/|$)", "USER", text)

    def value(self, value: Any) -> Any:
        """For anything that JSON can hold."""
        if isinstance(value, dict):
            return {self.text(k): self.value(v) for k, v in value.items() if k != "account"}
        if isinstance(value, list):
            return [self.value(each) for each in value]
        return self.text(value) if isinstance(value, str) else value

    def _renamed(self, path: str, slash: str) -> str:
        name = self._places[path]
        return "" if name == "." and slash else name + slash
