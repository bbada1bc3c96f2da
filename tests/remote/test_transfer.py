"""A difficult host, met while fetching one file."""

import shutil
import time
from email.utils import formatdate

import pytest
from stand_in import LISTING

FILE = "yolox_s.pth"


@pytest.fixture
def arrives(fetch, server):
    return lambda: fetch("yolox-s").read_bytes() == server.files[FILE]


@pytest.fixture
def part(tmp_path):
    (tmp_path / "archives/yolox-s").mkdir(parents=True)
    return tmp_path / "archives/yolox-s" / f"{FILE}.part"


def kept(tmp_path):
    files = [*tmp_path.glob("archives/*/**/*"), *tmp_path.glob("out/[!.]*")]
    return [file.name for file in files]


@pytest.mark.parametrize(("page_size", "pages"), [(1, 5), (2, 3), (100, 1), (None, 2)])
def test_paging(server, arrives, page_size, pages):
    server.page_size = page_size  # the file is the last of five
    assert arrives()
    assert len(server.asked_for(LISTING)) == pages


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-1", "SHA-256", "SHA-512"])
def test_a_damaged_transfer_is_repeated(server, arrives, algorithm):
    server.algorithm, server.faults[FILE] = algorithm, ["corrupt"]
    assert arrives()
    assert server.asked_for(FILE) == [None, None]


def test_a_wrong_checksum_keeps_nothing(server, fetch, tmp_path):
    server.checksums[FILE] = "0" * 32
    error = fetch("yolox-s", fails=True)
    assert f"{FILE}: its md5 is" in error and f"but {'0' * 32} is published" in error
    assert kept(tmp_path) == []


def test_a_replaced_file_is_found_by_name(edit_catalogue, arrives):
    edit_catalogue(lambda entries: entries["yolox-s"].update(doi="doi:10.5072/EARLIER"))
    assert arrives()


def test_a_renamed_file_is_found_by_doi(server, arrives):
    server.labels[FILE] = "best.pth"
    assert arrives()


def test_a_withdrawn_file(server, fetch):
    server.labels["split.txt"] = "readme.txt"
    assert "has 0 files named split.txt" in fetch("pigtrack", fails=True)


@pytest.mark.parametrize("name", [LISTING, FILE])
def test_back_off_and_retry_after(server, arrives, pauses, name):
    server.faults[name] = [503, 503, (429, 40), (429, "soon"), (503, formatdate(time.time() + 99))]
    assert arrives()
    assert pauses[:4] == [1, 2, 40, 8] and 80 < pauses[4] <= 99


@pytest.mark.parametrize(
    ("faults", "message", "requests"),
    [
        ([503] * 9, "HTTP 503: Refused with 503.", 6),
        ([403], "HTTP 403: Refused with 403.", 1),
        ([(429, 7200)], "asks for a pause of 2.0 hours", 1),
        (["page"], "answered with a web page", 1),
        (["disguised page"] * 2, "its md5 is", 2),
    ],
)
def test_a_refusal_is_never_kept(server, fetch, tmp_path, faults, message, requests):
    server.faults[FILE] = list(faults)
    assert message in fetch("yolox-s", fails=True)
    assert len(server.asked_for(FILE)) == requests
    assert kept(tmp_path) == []


def test_a_page_in_place_of_the_listing(server, fetch):
    server.faults[LISTING] = ["page"]
    assert "other than JSON" in fetch("yolox-s", fails=True)


def test_a_host_that_is_down(server, fetch, pauses):
    server.__exit__()
    assert fetch("yolox-s", fails=True).endswith("Connection refused")
    assert pauses == [1, 2, 4, 8, 16]


@pytest.mark.parametrize("redirects", [False, True])
def test_a_cut_connection_resumes(server, arrives, pauses, redirects):
    server.redirects, server.faults[FILE] = redirects, ["cut"] * 3
    assert arrives()
    assert server.asked_for(FILE) == [None, *(f"bytes={n * 2**17}-" for n in (4, 6, 7))]
    assert pauses == []


def test_a_host_without_ranges_starts_again(server, arrives):
    server.ranges, server.faults[FILE] = False, ["cut"]
    assert arrives()
    assert len(server.asked_for(FILE)) == 2


def test_cuts_that_get_no_further_give_up_and_the_next_run_resumes(server, fetch, arrives):
    server.ranges, server.faults[FILE] = False, ["cut"] * 7
    assert "IncompleteRead" in fetch("yolox-s", fails=True)
    server.ranges = True
    assert arrives()
    assert server.asked_for(FILE)[-1] == f"bytes={2**19}-"


def test_a_part_that_is_already_whole(server, arrives, part):
    part.write_bytes(server.files[FILE])
    assert arrives()
    assert server.asked_for(FILE) == [f"bytes={len(server.files[FILE])}-"]


def test_a_part_of_another_version_is_dropped(server, arrives, part):
    part.write_bytes(b"earlier")
    assert arrives()
    assert server.asked_for(FILE) == ["bytes=7-", None]


def test_a_download_is_made_once_unless_it_has_decayed(server, arrives, part):
    assert arrives() and arrives()
    assert len(server.asked_for(FILE)) == 1
    part.with_suffix("").write_bytes(b"decayed")
    assert arrives()


def test_free_disk_must_hold_the_download_and_its_result(server, fetch, arrives, monkeypatch):
    usage, size = shutil.disk_usage("/"), len(server.files[FILE])
    monkeypatch.setattr("shutil.disk_usage", lambda path: usage._replace(free=size * 3 // 2))
    assert "2.1 MB of disk are needed, but 1.6 MB are free" in fetch("yolox-s", fails=True)
    assert server.asked_for(FILE) == []
    monkeypatch.setattr("shutil.disk_usage", lambda path: usage._replace(free=size * 2))
    assert arrives()


@pytest.mark.parametrize("name", ["2M30S.zip", "2M30S/gt/gt.txt"])
@pytest.mark.parametrize("fault", ["page", "disguised page"])
def test_an_error_page_is_known_without_a_checksum(server, fetch, tmp_path, name, fault):
    server.faults[name] = [fault] * 2
    assert "a web page" in fetch("yu2025", fails=True)
    assert not list(tmp_path.glob(f"archives/yu2025/{name}*"))


def test_drive_resumes_and_the_archive_vouches_for_itself(server, fetch):
    server.faults["2M30S.zip"] = ["cut", "corrupt"]
    fetch("yu2025")
    assert [bool(asked) for asked in server.asked_for("2M30S.zip")] == [False, True, False]
