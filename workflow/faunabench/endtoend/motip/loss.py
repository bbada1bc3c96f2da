"""The losses of MOTIP's two stages: the detector alone, and then the whole model."""

from collections import Counter
from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from faunabench.endtoend.clips import Clip, Frame
from faunabench.endtoend.detr.losses import detection_losses, match, mean_count
from faunabench.endtoend.motip.network import Motip, MotipDetector, Tokens
from faunabench.endtoend.motip.trajectories import draw_quiz

FRAMES_AT_ONCE = 6  # of those without gradient


def detector_losses(model: MotipDetector, clips: Sequence[Clip]) -> dict[str, Tensor]:
    frames = [frame for clip in clips for frame in clip]
    return _per_box(_detect(model, frames)[0], frames, model.query_embed.weight.device)


def clip_losses(model: Motip, clips: Sequence[Clip]) -> dict[str, Tensor]:
    (clip,), recipe = clips, model.recipe
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    order, taught = rng.permutation(len(clip)).tolist(), recipe["gradient_frames"]
    sums: Any = Counter()
    tokens: dict[int, tuple[Tensor, Tensor]] = {}
    for group in [order[:taught], *batched(order[taught:], FRAMES_AT_ONCE, strict=False)]:
        with torch.set_grad_enabled(torch.is_grad_enabled() and not tokens):
            losses, found = _detect(model.detr, [clip[time] for time in group])
        sums.update(losses)
        tokens |= dict(zip(group, found, strict=True))
    embeddings, ids = map(torch.cat, zip(*(tokens[time] for time in sorted(tokens)), strict=True))
    times = np.repeat(sorted(tokens), [len(tokens[time][1]) for time in sorted(tokens)])
    id_loss = _id_loss(model, embeddings, ids.cpu().numpy(), times, rng)
    return _per_box(sums, clip, embeddings.device) | {"id": id_loss}


def _detect(
    model: MotipDetector, frames: Sequence[Frame]
) -> tuple[dict[str, Tensor], list[tuple[Tensor, Tensor]]]:
    """The summed losses, and each frame's embeddings and ids of the queries that were matched."""
    logits, boxes, embeddings = model([frame.image for frame in frames])
    truths, all_matches, found, earlier = [], [], [], 0
    for index, (frame, embedded) in enumerate(zip(frames, embeddings.unbind(), strict=True)):
        truth, ids, _ = frame.tensors(logits.device)
        matches = match(logits[:, index], boxes[:, index], truth)
        named = matches[-2 if model.recipe.get("stale_matches") else -1]
        found.append((embedded[named >= 0], ids[named[named >= 0]]))
        all_matches.append(torch.where(matches >= 0, matches + earlier, -1))
        truths.append(truth)
        earlier += len(truth)
    return detection_losses(logits, boxes, torch.cat(truths), torch.stack(all_matches, 1)), found


def _per_box(
    sums: dict[str, Tensor], frames: Sequence[Frame], device: torch.device
) -> dict[str, Tensor]:
    count = mean_count(sum(len(frame.ids) for frame in frames), device)
    return {name: total / count for name, total in sums.items()}


def _id_loss(
    model: Motip, embeddings: Tensor, ids: np.ndarray, times: np.ndarray, rng: np.random.Generator
) -> Tensor:
    recipe, device = model.recipe, embeddings.device
    chances = {name: recipe[name] for name in ("words", "drop", "switch")}
    remembered, clock = model.seq_decoder.remember(embeddings), torch.tensor(times, device=device)
    total, count = 0 * remembered.sum(), 0  # so that a clip without a question has a gradient too
    for _ in range(recipe["quizzes"]):
        rows, words, asked, answers = (
            torch.tensor(each, device=device) for each in draw_quiz(ids, times, rng, **chances)
        )
        if len(rows) and len(asked):
            history = Tokens(remembered[rows], words, clock[rows])
            current = Tokens(embeddings[asked], torch.full_like(asked, -1), clock[asked])
            logits = model.seq_decoder.id_decoder(history, current)
            total = total + functional.cross_entropy(logits, answers, reduction="sum")
            count += len(asked)
    return total / mean_count(count, device)
