"""HTTP that survives a busy server and a broken connection."""

import logging
from collections.abc import Callable
from pathlib import Path
from time import sleep
from typing import Any

import requests
import tenacity
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry
lazy from gdown.download import get_url_from_gdrive_confirmation
lazy from gdown.exceptions import FileURLRetrievalError

from faunabench.common.errors import InputError
from faunabench.data.remote.disk import require_space

log = logging.getLogger(__name__)

ATTEMPTS = 6  # in a row that bring nothing new; the pauses between them are 1, 2, 4, 8 and 16 s
TIMEOUT = (10, 120)  # seconds: to connect, and of silence
LONGEST_PAUSE = 3600  # seconds that a server's Retry-After may ask for
_BUSY = {408, 429, 500, 502, 503, 504}
_CHUNK = 2**16


class _Busy(requests.RequestException):
    def __init__(self, cause: str, pause: float) -> None:
        super().__init__(cause)
        self.pause = pause


_PASSING = (
    _Busy,
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,  # also a body that ends early
)


def get_json(url: str, attempts: int = ATTEMPTS) -> Any:
    with requests.Session() as session:
        return _persist(url, lambda: _accepted(session.get(url, timeout=TIMEOUT)).json(), attempts)


def download(url: str, path: Path, verify: Callable[[Path], object]) -> None:
    """Bring `url` to `path`, continuing from the `.part` file of an earlier try.

    `verify` raises InputError for a wrong file, which is then fetched once more from its start.
    """
    part = part_of(path)
    for last_try in (False, True):
        _complete(url, part)
        try:
            verify(part)
            break
        except InputError as error:
            part.unlink()
            cause = str(error).replace(str(part), path.name)
            if last_try:
                raise InputError(f"{url}: {cause}") from None
            log.warning("%s; downloading it again", cause)
    part.replace(path)


def part_of(path: Path) -> Path:
    return path.with_name(path.name + ".part")


def _complete(url: str, part: Path) -> None:
    furthest = _size(part)

    def advance() -> bool:
        """Whether the file is whole. A cut that got further than before uses up no attempt."""
        nonlocal furthest
        try:
            _append(session, url, part)
        except _PASSING:
            if _size(part) <= furthest:
                raise
            furthest = _size(part)
            log.warning("%s: the connection broke; resuming", part.stem)
            return False
        return True

    with requests.Session() as session:
        session.headers["Accept-Encoding"] = "identity"  # ranges count the bytes as stored
        while not _persist(url, advance, ATTEMPTS):
            pass


def _append(session: requests.Session, url: str, part: Path) -> None:
    """Each try starts at `url`, because the addresses that it redirects to expire."""
    start = _size(part)
    headers = {"Range": f"bytes={start}-"} if start else {}
    response = session.get(url, headers=headers, stream=True, timeout=TIMEOUT)
    if response.ok and _is_page(response):
        confirmed = _drive_confirmation(response.text)
        response = session.get(confirmed, headers=headers, stream=True, timeout=TIMEOUT)
    with response:
        if start and response.status_code == 416:  # nothing is left to send
            return
        if _is_page(_accepted(response)):
            raise requests.RequestException("answered with a web page, not the file")
        if response.status_code != 206:  # the server ignores ranges
            start = 0
        remaining = int(response.headers.get("Content-Length", 0))
        require_space((part.parent, remaining))
        part.parent.mkdir(parents=True, exist_ok=True)
        total = start + remaining if remaining else None
        with (
            part.open("ab" if start else "wb") as file,
            tqdm(
                desc=part.stem, total=total, initial=start, unit="B", unit_scale=True, disable=None
            ) as bar,
        ):
            for chunk in response.iter_content(_CHUNK):
                bar.update(file.write(chunk))


def _drive_confirmation(page: str) -> str:
    """Google Drive asks before it sends a large file. Any other page is a refusal."""

    try:
        return get_url_from_gdrive_confirmation(page)
    except FileURLRetrievalError, KeyError:
        raise requests.RequestException("answered with a web page, not the file") from None


def _is_page(response: requests.Response) -> bool:
    return response.headers.get("Content-Type", "").startswith("text/html")


def _accepted(response: requests.Response) -> requests.Response:
    if response.ok:
        return response
    try:
        reason = response.json()["message"]  # Dataverse's
    except ValueError, KeyError, TypeError:
        reason = response.reason
    cause = f"HTTP {response.status_code}: {reason}"
    if response.status_code not in _BUSY:
        raise requests.RequestException(cause)
    try:
        pause = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        pause = 0
    if pause > LONGEST_PAUSE:
        raise requests.RequestException(f"{cause}; it asks for a pause of {pause / 3600:.1f} hours")
    raise _Busy(cause, pause)


def _persist[Result](url: str, action: Callable[[], Result], attempts: int) -> Result:
    def pause(state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        return max(tenacity.wait_exponential()(state), getattr(error, "pause", 0))

    def announce(state: tenacity.RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        assert error
        log.warning("%s: %s; trying again in %.0f s", url, _cause(error), state.upcoming_sleep)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_PASSING),
        stop=tenacity.stop_after_attempt(attempts),
        wait=pause,
        before_sleep=announce,
        sleep=sleep,
        reraise=True,
    )
    try:
        return retrying(action)
    except requests.JSONDecodeError:
        raise InputError(f"{url}: answered with something other than JSON") from None
    except requests.RequestException as error:
        raise InputError(f"{url}: {_cause(error)}") from None


def _cause(error: BaseException) -> str:
    """requests wraps 'Connection refused' in three layers of other text."""
    while inner := error.__cause__ if error.__suppress_context__ else error.__context__:
        error = inner
    return " ".join(str(error).split())


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
