"""The files of a Dataverse dataset."""

from dataclasses import dataclass
from urllib.parse import urlencode

from faunabench.common.errors import InputError
from faunabench.data.remote.catalogue import Dataverse
from faunabench.data.remote.integrity import Checksum
from faunabench.data.remote.transfer import ATTEMPTS, get_json

PAGE = 100


@dataclass(frozen=True)
class ListedFile:
    name: str
    doi: str | None
    url: str
    size: int
    checksum: Checksum


def read_listing(dataset: Dataverse, attempts: int = ATTEMPTS) -> list[ListedFile]:
    """The files of the latest published version."""
    api = f"{dataset.host.rstrip('/')}/api"
    files: dict[str, ListedFile] = {}
    while True:
        query = urlencode({"persistentId": dataset.doi, "limit": PAGE, "offset": len(files)})
        url = f"{api}/datasets/:persistentId/versions/:latest-published/files?{query}"
        answer, known = get_json(url, attempts), len(files)
        try:
            for item in answer["data"]:
                file = item["dataFile"]
                # Older servers give only `md5`.
                checksum = file.get("checksum") or {"type": "MD5", "value": file["md5"]}
                files[file["id"]] = ListedFile(
                    item["label"],
                    file.get("persistentId"),
                    f"{api}/access/datafile/{file['id']}",
                    int(file["filesize"]),
                    Checksum.parse(checksum["type"], checksum["value"]),
                )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{url}: not a Dataverse listing ({error!r})") from None
        # Older servers also give no total and ignore the offset, so a page without news ends it.
        if len(files) in (known, answer.get("totalCount")):
            return list(files.values())


def find_file(
    dataset: Dataverse, listing: list[ListedFile], name: str, doi: str | None
) -> ListedFile:
    """A replaced file gets a new DOI but keeps its name; a renamed one keeps its DOI."""
    found = [file for file in listing if doi and file.doi == doi]
    found = found or [file for file in listing if file.name == name]
    if len(found) != 1:
        raise InputError(f"{dataset.doi} at {dataset.host}: has {len(found)} files named {name}")
    return found[0]
