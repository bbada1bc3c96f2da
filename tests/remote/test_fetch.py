"""What a fetched dataset holds, and what stops it."""

import io
import json
import shutil
import tarfile
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from miniature import zipped
from stand_in import LISTING

from faunabench.common.errors import InputError
from faunabench.data.datasets import open_dataset
from faunabench.data.remote.archives import check_archive, unpack
from faunabench.data.remote.catalogue import Catalogue
from faunabench.data.remote.fetch import fetch as fetch_entry
from faunabench.data.sequences import find_sequences
from faunabench.data.splits import read_metadata
from faunabench.data.video import write_video


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def downloads(server):
    return {request.name for request in server.requests} - {LISTING}


def test_images_open_with_their_splits_and_traits(fetch, server):
    folder = fetch("pigdetect")
    with open_dataset(folder) as images:
        counts = Counter(image.split for image in images)
        traits = {image.path.stem: image.traits for image in images}
        boxes = {image.path.stem: image.xywh for image in images}
    assert counts == Catalogue.load(server.catalogue).image_counts("pigdetect")
    assert counts == {"train": 28, "val": 8, "test": 12}
    hard = {name: row.get("challenging") for name, row in traits.items()}
    assert Counter(hard.values()) == {"true": 14, "false": 20, None: 14}
    assert [hard[f"danuma_0{number}"] for number in (20, 21, 34)] == ["false", "true", "true"]
    sources = Counter(row["source"] for row in traits.values())
    assert sources == {"Henrich": 34, "Alameer": 5, "Psota": 5, "Bergamini": 4}
    assert all(row["simulated"] == "true" for row in traits.values())

    yolo = members(server.files["PigDetect.zip"])["test/labels/danuma_015.txt"]
    sizes = np.loadtxt(io.BytesIO(yolo))[:, 3:] * [384, 224]
    np.testing.assert_allclose(boxes["danuma_015"][:, 2:], sizes)
    record = json.loads((folder / "verified.json").read_text())
    assert record["version"] == 1 and record["counts"]["test"]["images"] == 12
    assert record["files"]["PigDetect.zip"]["checksum_is_published"]


@pytest.mark.parametrize("name", ["pigtrack", "yu2025"])
def test_sequences_are_as_planned(fetch, server, name):
    folder, catalogue = fetch(name), Catalogue.load(server.catalogue)
    planned = catalogue.planned_sequences(name, folder)
    assert find_sequences(folder) == [replace(each, size=(384, 224)) for each in planned]
    assert all(each.simulated for each in planned)
    metadata = read_metadata(folder)
    assert {key: row["split"] for key, row in metadata.items()} == catalogue.splits(name)
    if name == "pigtrack":
        assert (metadata["pigtrack0004"]["pen"], metadata["pigtrack0004"]["night"]) == ("2", "true")


def without(name):
    return lambda content: zipped({k: v for k, v in members(content).items() if k != name})


def one_box_less(content):
    coco = json.loads(content)
    return json.dumps(coco | {"annotations": coco["annotations"][1:]}).encode()


@pytest.mark.parametrize(
    ("name", "file", "change", "message"),
    [
        ("pigdetect", "val.json", one_box_less, "val has {fewer} boxes, not {boxes}"),
        ("pigdetect", "val.json", lambda _: b"[]", "val.json: has no COCO list of images"),
        (
            "pigdetect",
            "PigDetect.zip",
            without("dev/images/danuma_003.jpg"),
            "lacks 1 of the 48 images, such as danuma_003.jpg",
        ),
        (
            "pigtrack",
            "pigtrack0002.zip",
            without("img1/00000007.jpg"),
            "0002.zip: differs from the published counts: pigtrack0002 has 29 frames, not 30",
        ),
        ("pigtrack", "pigtrack0001.zip", without("gt/gt.txt"), "0001.zip: has no gt/gt.txt"),
        (
            "pigtrack",
            "split.txt",
            lambda text: text.replace(b"0002 test", b"0002 train"),
            "pigtrack0002 is in train, not in test",
        ),
        ("yu2025", "2M30S/gt/gt.txt", lambda text: text.split(b"\n", 1)[1], "2M30S has"),
        ("yu2025", "2M30S.zip", lambda _: zipped({"readme": b"."}), "holds 0 videos or folders"),
        ("yu2025", "2M30S.zip", lambda _: b"Quota exceeded", "neither a whole archive nor a video"),
    ],
)
def test_a_difference_stops_the_fetch(fetch, server, tmp_path, name, file, change, message):
    boxes = len(json.loads(server.files["val.json"])["annotations"])
    server.files[file] = change(server.files[file])
    assert message.format(fewer=boxes - 1, boxes=boxes) in fetch(name, fails=True)
    assert not any(path.is_dir() for path in (tmp_path / "out").iterdir())


@pytest.mark.parametrize("layout", ["tar", "flat", "beside masks", "video", "zipped video"])
def test_the_unseen_pen_in_any_layout(fetch, server, tmp_path, layout):
    frames = {name[-12:]: jpeg for name, jpeg in members(server.files["2M30S.zip"]).items()}
    write_video(
        tmp_path / "film.mp4", [np.full((32, 48, 3), 8 * n, np.uint8) for n in range(30)], 9
    )
    film = (tmp_path / "film.mp4").read_bytes()
    beside = {f"{kind}/{name}": jpeg for kind in ("img1", "masks") for name, jpeg in frames.items()}
    server.files["2M30S.zip"] = {
        "tar": tarred({f"./farm/{name}": jpeg for name, jpeg in frames.items()}),
        "flat": zipped(frames | {"__MACOSX/._00000001.jpg": b"."}),
        "beside masks": zipped(beside | {"masks/00000001.jpg": b"."}),
        "video": film,
        "zipped video": zipped({"a/pen.mp4": film, "a/cover.jpg": frames["00000001.jpg"]}),
    }[layout]
    (sequence,) = find_sequences(fetch("yu2025"))
    if "video" in layout:
        assert [frame.mean() for frame in sequence.frames()] == pytest.approx(
            range(0, 240, 8), abs=4
        )
    else:
        assert contents(sequence.pixels) == frames


def test_the_real_truth_of_the_unseen_pen_has_the_published_counts(
    fetch, edit_catalogue, server, shared, tmp_path
):
    real = Catalogue.load().entry("yu2025").sequences[0].model_dump()
    edit_catalogue(lambda entries: entries["yu2025"].update(sequences=[real]))
    jpeg = next(iter(members(server.files["2M30S.zip"]).values()))
    frames = write(tmp_path / "2M30S", {f"img1/{number}.jpg": jpeg for number in range(1260)})
    folder = fetch("yu2025", "--copy", shared / "data/pigs23", "--copy", frames)
    counts = json.loads((folder / "verified.json").read_text())["counts"]
    assert counts == {"2M30S": {"frames": 1260, "ids": 23, "boxes": 28814}}
    assert server.requests == []


def published(server):
    return server.files


def detection_layout(server):
    """The authors' scripts delete each archive once it is unpacked."""
    unpacked = members(server.files["PigDetect.zip"]).items()
    images = {name.partition("/")[2]: jpeg for name, jpeg in unpacked if name.endswith(".jpg")}
    return images | {name: file for name, file in server.files.items() if name.endswith(".json")}


def tracking_layout(server):
    splits = dict(line.split() for line in server.files["split.txt"].decode().splitlines())
    return {
        f"{split}/{sequence}/{name}": content
        for sequence, split in splits.items()
        for name, content in members(server.files[f"{sequence}.zip"]).items()
    }


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("pigdetect", published),
        ("pigdetect", detection_layout),
        ("pigtrack", published),
        ("pigtrack", tracking_layout),
        ("yu2025", published),
    ],
)
def test_a_copy_gives_the_same_dataset_without_a_network(
    fetch, server, tmp_path, pauses, name, layout
):
    expected = contents(fetch(name))
    shutil.rmtree(tmp_path / "out")
    shutil.rmtree(tmp_path / "archives")
    copy = write(tmp_path / "mine", layout(server))
    server.__exit__()
    found = contents(fetch(name, "--copy", copy))
    record = json.loads(found.pop("verified.json"))
    assert record["counts"] == json.loads(expected.pop("verified.json"))["counts"]
    assert not any(file["checksum_is_published"] for file in record["files"].values())
    assert found == expected and contents(copy) == layout(server) and pauses == []


def test_only_what_a_copy_lacks_or_has_wrong_is_downloaded(fetch, server, tmp_path):
    files = {name: content for name, content in tracking_layout(server).items() if "val/" in name}
    files |= {"pigtrack0002.zip": server.files["pigtrack0002.zip"]}
    files |= {"pigtrack0003.zip": server.files["pigtrack0004.zip"]}
    fetch("pigtrack", "--copy", write(tmp_path / "mine", files))
    assert downloads(server) == {"split.txt", *(f"pigtrack000{number}.zip" for number in (3, 4, 5))}
    assert contents(tmp_path / "mine") == files


def test_copied_weights_without_a_network(fetch, server, tmp_path):
    weights = server.files["yolox_s.pth"]
    server.__exit__()
    copy = write(tmp_path / "mine", {"yolox_s.pth": weights[:-100]})
    assert "Connection refused" in fetch("yolox-s", "--copy", copy, fails=True)
    write(copy, {"yolox_s.pth": weights})
    assert fetch("yolox-s", "--copy", copy / "yolox_s.pth").read_bytes() == weights


def test_a_cut_off_image_in_a_copy(fetch, server, tmp_path):
    files, frame = tracking_layout(server), "val/pigtrack0001/img1/00000009.jpg"
    copy = write(tmp_path / "mine", files | {frame: files[frame][:5000]})
    assert f"{frame}: is damaged or cut off" in fetch("pigtrack", "--copy", copy, fails=True)


def test_an_existing_folder_is_checked_and_never_overwritten(fetch, server, tmp_path):
    folder = fetch("yu2025")
    (folder / "metadata.csv").write_text(edited := "name,split,pen\n2M30S,test,mine\n")
    (folder / "verified.json").unlink()  # as Snakemake does before it reruns a job
    server.requests.clear()
    fetch("yu2025")
    assert (folder / "metadata.csv").read_text() == edited and (folder / "verified.json").exists()
    assert server.requests == []
    (folder / "2M30S/img1/00000030.jpg").unlink()
    assert "has 29 frames" in fetch("yu2025", fails=True)

    mine = write(tmp_path / "out/pigdetect", {"train.json": b"mine"})
    assert "something other than a fetched pigdetect" in fetch("pigdetect", fails=True)
    assert contents(mine) == {"train.json": b"mine"}


def test_what_a_killed_run_left_is_cleared(fetch, tmp_path):
    left = write(tmp_path / "out/.yu2025.partial", {"yu2025/2M30S/img1/0.jpg": b"."})
    (tmp_path / "out/yu2025").mkdir()  # as Snakemake does for the declared output
    assert len(find_sequences(fetch("yu2025"))[0].frame_files()) == 30
    assert not left.exists()


@pytest.mark.parametrize("outputs", [("a", "a"), ("a", "b")])
def test_two_runs_at_once_download_once(server, tmp_path, outputs):
    catalogue = Catalogue.load(server.catalogue)

    def run(output):
        fetch_entry(catalogue, "pigdetect", tmp_path / output, tmp_path / "archives")
        return len(contents(tmp_path / output))

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, outputs)) == [48 + 3 + 2] * 2
    assert server.asked_for("PigDetect.zip") == [None]


def test_wrong_paths(fetch, tmp_path):
    assert "no such file or folder" in fetch("pigtrack", "--copy", tmp_path / "absent", fails=True)
    assert "is a folder, but yolox-s is a file" in fetch("yolox-s", "-o", tmp_path, fails=True)
    assert "would hold its own archives" in fetch("pigtrack", "-o", tmp_path, fails=True)


def linking_tar():
    buffer, link = io.BytesIO(), tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(link)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: linking_tar()])
@pytest.mark.parametrize("name", ["../outside", "{}/outside"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, pack, name):
    (tmp_path / "archive").write_bytes(pack({"fine": b".", name.format(tmp_path): b"."}))
    with pytest.raises(InputError, match="leads out of it"):
        unpack(tmp_path / "archive", tmp_path / "folder")
    assert list(contents(tmp_path)) == ["archive"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archives_own_checksum_is_tested(tmp_path, pack):
    content = bytearray(pack({"noise": np.random.default_rng(0).bytes(200_000)}))
    content[100_000] ^= 1
    (tmp_path / "archive").write_bytes(content)
    with pytest.raises(InputError, match="CRC"):
        check_archive(tmp_path / "archive")
