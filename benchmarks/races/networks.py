"""Training and running the networks. Weights are random, but for a briefly trained tiny YOLO."""

lazy import mmdet_peer
lazy import torch
lazy from mmengine import init_default_scope
lazy from mmengine.optim import OptimWrapper
lazy from mmyolo.datasets import YOLOv5CocoDataset, yolov5_collate
lazy from transformers import Sam2VideoModel, Sam2VideoProcessor

from races.formats import VIDEO, opencv_frames
from races.race import DEVICE, Race, around, call, command, script
lazy from faunabench.cli.main import main
lazy from faunabench.common.parameters import resolve
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.data.formats.mot import read_mot
lazy from faunabench.data.video import read_video
lazy from faunabench.detection import checkpoints
lazy from faunabench.detection.catalog import make_family, make_recipe
lazy from faunabench.detection.inference import MIN_VIDEO_SCORE, Detector
lazy from faunabench.detection.training.batches import Batches
lazy from faunabench.detection.training.ranks import Ranks
lazy from faunabench.detection.training.trainer import Trainer
lazy from faunabench.endtoend import families, inference, recipes
lazy from faunabench.tracking.masks.models import DEFAULT_MASKS
lazy from races import inputs

TINY, TINY_FILE = "yolov8-tiny", "../best.pth"  # beside every input
MORE = 1 if DEVICE == "cpu" else 30  # frames, for a GPU


def with_tiny_model(frames):
    if not (inputs.film(frames) / TINY_FILE).exists():
        brief = "--set=epochs=2", "--set=size=480", "--set=validations=1"
        videos = inputs.film(100) / "videos"
        main(["train", str(videos), f"--detector={TINY}", *brief, "-o", inputs.SCRATCH.name])
    return inputs.film(frames)


def network_of(folder, name):
    """Its recipe, and the network."""
    trained = checkpoints.read(folder / TINY_FILE) if name == TINY else None
    recipe = trained["recipe"] if trained else make_recipe(name, {})
    network = make_family(recipe).build()
    if trained:
        network.load_state_dict(trained["state_dict"])
    return recipe, network


def detect(folder, name):
    recipe, network = network_of(folder, name)
    detector = Detector(make_family(recipe), network.to(DEVICE))
    return lambda: list(detector.detect(read_video(folder / VIDEO), MIN_VIDEO_SCORE))


def detect_with_mmdet(folder, name):
    if name in recipes.MODELS:
        loop = mmdet_peer.deformable_detr(DEVICE)
    else:
        loop = mmdet_peer.stock_loop(*network_of(folder, name), DEVICE, MIN_VIDEO_SCORE)
    return lambda: list(loop(opencv_frames(folder)))


def track(folder, name):
    model = families.FAMILIES[name].build(recipes.make_recipe(name, {}))
    tracker, proposals = inference.Tracker(model.to(DEVICE)), read_mot(folder / "found/pen0.txt")
    values = resolve(name, recipes.RUNNING[name])
    return lambda: tracker.track(read_video(folder / VIDEO), proposals, values)


def segment_with_transformers(folder):
    def work():
        model = Sam2VideoModel.from_pretrained(DEFAULT_MASKS).to(DEVICE)
        processor = Sam2VideoProcessor.from_pretrained(DEFAULT_MASKS)
        session = processor.init_video_session(list(opencv_frames(folder)), inference_device=DEVICE)
        truth = read_mot(folder / "truth/pen0.txt")
        ids, boxes = truth.ids[truth.rows(0)].tolist(), truth.xyxy[truth.rows(0)].tolist()
        processor.add_inputs_to_inference_session(session, 0, ids, input_boxes=[boxes])
        return list(model.propagate_in_video_iterator(session, start_frame_idx=0))

    return work


def our_batches(folder, name):
    family = make_family(make_recipe(name, {}))
    with open_dataset(folder / "coco") as images:
        return family, Batches(family, images, 0, Ranks(torch.device("cpu")))


def mmyolos_dataset(folder, name):
    """Its stock pipeline, at the recipe's size."""
    config, size = mmdet_peer.yolo_config(make_recipe(name, {})), make_recipe(name, {})["size"]
    steps = [step for step in config.train_dataloader.dataset.pipeline if step.type != "mmdet.Albu"]
    for step in steps:
        step.update({"img_scale": (size, size)} if "img_scale" in step else {})
        step.update({"border": (-size // 2,) * 2} if "border" in step else {})
    init_default_scope("mmyolo")
    files = {"ann_file": f"{folder}/coco/val.json", "data_prefix": {"img": f"{folder}/coco/val"}}
    return config, YOLOv5CocoDataset(metainfo={"classes": ["animal"]}, pipeline=steps, **files)


def load_epoch(folder, name):
    def work():
        _, batches = our_batches(folder, name)
        for step in range(batches.progress(0).steps_per_epoch):
            batches[step]

    return work


def load_epoch_with_mmyolo(folder, name):
    _, dataset = mmyolos_dataset(folder, name)

    def work():
        for index in range(len(dataset)):
            dataset[index]

    return work


def train_steps(folder, name):
    family, batches = our_batches(folder, name)
    options = {key: family.recipe.get(key) for key in ("max_grad_norm", "ema_momentum")}
    ranks = Ranks(torch.device(DEVICE))
    trainer = Trainer(family.build(), family.loss, family.optimizer, ranks, **options)
    batch = batches[0][: 2 * MORE]
    return lambda: [trainer.step(batch, batches.progress(0)) for _ in range(MORE)]


def train_steps_with_mmyolo(folder, name):
    config, dataset = mmyolos_dataset(folder, name)
    model = mmdet_peer.openmmlab.build(config.model, "mmyolo").to(DEVICE)
    optimizer = OptimWrapper(torch.optim.SGD(model.parameters(), 1e-3, 0.9))
    batch = yolov5_collate([dataset[index] for index in range(min(2 * MORE, 6))])
    return lambda: [model.train_step(batch, optimizer)["loss"].item() for _ in range(MORE)]


def races():
    for name in ("yolov8-s", "yolox-s"):
        epoch, peers = (
            ("{:,} images", (100, 1000), inputs.stills),
            {"mmyolo": call(load_epoch_with_mmyolo, name)},
        )
        yield Race(f"Load an epoch, `{name}`", "Python", *epoch, call(load_epoch, name), peers)
    step = f"{MORE} of {min(2 * MORE, 6)} images", (30,), inputs.stills
    peers = {"mmyolo": call(train_steps_with_mmyolo, "yolov8-s")}
    yield Race("Training step, `yolov8-s`", "Python", *step, call(train_steps, "yolov8-s"), peers)

    def film(*sizes):
        return "{:,} frames", tuple(MORE * size for size in sizes), inputs.film

    for name, sizes in (("yolov8-s", (2, 20)), ("yolox-s", (2, 20)), ("codino", (1,))):
        ours, peers = call(detect, name), {"mmdet": call(detect_with_mmdet, name)}
        yield Race(f"Detect, `{name}`", "Python", *film(*sizes), ours, peers)
    for name in ("motrv2", "motip"):
        peers = {"mmdet's Deformable DETR": call(detect_with_mmdet, name)}
        yield Race(f"`{name}`", "Python", *film(2), call(track, name), peers)
    ours = command(f"track {{input}}/videos --oracle --tracker mcbyte --device {DEVICE} -o out")
    pair = "{:,} frames, 2 animals", (2,), lambda frames: inputs.film(frames, 2)
    floor = {"SAM 2.1 alone": script(segment_with_transformers)}
    yield Race("`mcbyte`", "command", *pair, ours, floor, None)

    tiny = "{:,} frames", around(100 if DEVICE == "cpu" else 300), with_tiny_model
    peers = {"mmdet": call(detect_with_mmdet, TINY)}
    yield Race(f"Detect, `{TINY}`", "Python", *tiny, call(detect, TINY), peers)
    ours = command(
        f"detect {{input}}/videos --detector {{input}}/{TINY_FILE} --device {DEVICE} -o out"
    )
    yield Race(
        f"Detect, `{TINY}`", "command", *tiny, ours, {"mmdet": script(detect_with_mmdet, TINY)}
    )
