"""The loss of a clip, through which each query stays tied to its animal."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchvision.ops import box_iou

from faunabench.endtoend.clips import Clip
from faunabench.endtoend.detr.losses import box_losses, corners, detection_losses, match, mean_count
from faunabench.endtoend.motrv2.network import Motrv2, Queries

SEEN_SCORE = 0.5
LEAST_IOU = 0.5  # at or below which a query loses its animal
NOISE = 0.05  # of a denoising query's box, in its own sizes


def clip_losses(model: Motrv2, clips: Sequence[Clip]) -> dict[str, Tensor]:
    (clip,) = clips
    device = model.position.weight.device
    memories = model.encode([frame.image for frame in clip]).each()
    carried = Queries(model.query_embed.weight[:0], model.position.weight[:0])
    carried_ids = torch.zeros(0, dtype=torch.long, device=device)
    guessed, denoised, truths, earlier = [], [], [], 0
    for frame, memory in zip(clip, memories, strict=True):
        truth, true_ids, proposals = frame.tensors(device)
        queries = model.fresh_queries(proposals).plus(carried)
        count = len(queries.anchors)
        ids = torch.cat([carried_ids.new_full([count - len(carried_ids)], -1), carried_ids])
        noisy = Queries(model.refine_embed.weight.expand(len(truth), -1), _shaken(truth))
        is_noisy = torch.arange(count + len(truth), device=device) >= count
        logits, boxes, embeddings = model.guess(
            memory, queries.plus(noisy), hidden=~is_noisy[:, None] & is_noisy
        )
        denoised.append(boxes[:, count:])
        logits, boxes = logits[:, :count], boxes[:, :count]
        matches = _match_untracked(logits, boxes, ids, truth, true_ids)
        guessed.append((logits, boxes, torch.where(matches >= 0, matches + earlier, -1)))
        truths.append(truth)
        earlier += len(truth)

        found = (matches[-1] >= 0).nonzero()[:, 0]
        rows = matches[-1, found]
        seen = logits[-1].sigmoid() > SEEN_SCORE
        kept = (ids >= 0) | seen | (matches[-1] >= 0)
        iou = box_iou(corners(boxes[-1, found].detach()), corners(truth[rows])).diagonal()
        ids[found] = torch.where(iou > LEAST_IOU, true_ids[rows], -1)
        carried_ids = ids[kept]
        carried = model.carry(
            queries.select(kept), boxes[-1, kept], embeddings[:count][kept], seen[kept]
        )

    logits, boxes, matches = (torch.cat(parts, 1) for parts in zip(*guessed, strict=True))
    truth, restored = torch.cat(truths), torch.cat(denoised, 1)
    losses = detection_losses(logits, boxes, truth, matches)
    for name, loss in box_losses(restored, truth.expand_as(restored)).items():
        losses[f"denoising_{name}"] = loss
    count_of_boxes = mean_count(len(truth), device)
    return {name: loss / count_of_boxes for name, loss in losses.items()}


def _shaken(boxes: Tensor) -> Tensor:
    return boxes + boxes[:, 2:].tile(2) * NOISE * (2 * torch.rand_like(boxes) - 1)


def _match_untracked(
    logits: Tensor, boxes: Tensor, ids: Tensor, truth: Tensor, true_ids: Tensor
) -> Tensor:
    """As `match`, but a query with an id has that animal's row, or -1 while it is absent."""
    same = ids[:, None] == true_ids
    matches = torch.full(logits.shape, -1, device=ids.device)
    tied, rows = same.nonzero().T
    matches[:, tied] = rows
    free, untracked = ids < 0, (~same.any(0)).nonzero()[:, 0]
    if len(untracked):
        chosen = match(logits[:, free], boxes[:, free], truth[untracked])
        matches[:, free] = torch.where(chosen >= 0, untracked[chosen], -1)
    return matches
