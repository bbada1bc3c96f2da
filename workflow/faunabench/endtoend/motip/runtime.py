"""MOTIP on a video: each box takes a word from the dictionary, and words are used again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torchvision.ops import box_iou

from faunabench.endtoend.detr.losses import corners
from faunabench.endtoend.motip.network import Motip, MotipDetector, Tokens
from faunabench.endtoend.runtime import Found, Runtime
from faunabench.evaluation.identity_failures import CONFLICT_THRESHOLDS, STILL_IOU, count_conflicts

NEWBORN = -1
Seen = tuple[Tensor, Tensor, Tensor]  # one frame's scores, boxes and embeddings


class DetectorRuntime(Runtime):
    """Every box has a new id."""

    def __init__(self, model: MotipDetector, values: Mapping[str, Any]) -> None:
        self.detector, self.values, self.last_id = model, values, 0

    def look(self, images: list[np.ndarray]) -> list[Seen]:
        logits, boxes, embeddings = self.detector(images)
        return list(zip(logits[-1].sigmoid(), boxes[-1], embeddings, strict=True))

    def step(self, seen: Seen, proposals: Tensor, least_area: float) -> Found:
        scores, boxes, _ = self.detected(seen, least_area)
        self.last_id += len(scores)
        return Found.of(self.last_id - torch.arange(len(scores)), boxes, scores)

    def detected(self, seen: Seen, least_area: float) -> Seen:
        scores, boxes, embeddings = seen
        kept = (scores > self.values["min_score"]) & (boxes[:, 2:].prod(1) > least_area)
        return scores[kept], boxes[kept], embeddings[kept]


class MotipRuntime(DetectorRuntime):
    def __init__(self, model: Motip, values: Mapping[str, Any]) -> None:
        super().__init__(model.detr, values)
        self.decoder, self.words = model.seq_decoder, model.recipe["words"]
        self.span, self.time = model.recipe["clip"], 0
        none = model.detr.query_embed.weight.new_zeros(0, model.recipe["width"])
        self.history = Tokens(none, none[:, 0].long(), none[:, 0].long())
        self.ids: dict[int, int] = {}  # each word's output id; the word seen longest ago is first
        self.previous = np.zeros(0, int), none[:, :4]  # the last frame's words and boxes
        self.conflicts, self.boxes, self.turned_away = np.zeros(len(CONFLICT_THRESHOLDS), int), 0, 0

    def step(self, seen: Seen, proposals: Tensor, least_area: float) -> Found:
        scores, boxes, embeddings = self.detected(seen, least_area)
        self.time += 1
        self.history = self.history.select(self.history.times > self.time - self.span)
        words = self._recognise(boxes, embeddings)
        for word in words[words != NEWBORN].tolist():
            self.ids[word] = self.ids.pop(word)
        rows = self._admit(words, scores.cpu().numpy())
        words = words[rows]
        for index in np.flatnonzero(words == NEWBORN):
            words[index] = self._new_word()
        named = self.history.words.new_tensor(words)
        remembered = self.decoder.remember(embeddings[rows])
        latest = Tokens(remembered, named, torch.full_like(named, self.time))
        self.history = Tokens(*map(torch.cat, zip(self.history, latest, strict=True)))
        self.previous = words, boxes[rows]
        ids = torch.tensor([self.ids[word] for word in words], dtype=torch.long)
        return Found.of(ids, boxes[rows], scores[rows])

    def notes(self) -> dict[str, Any]:
        notes = {"id_conflicts": {"boxes": self.boxes, "counts": self.conflicts.tolist()}}
        full = f"{self.turned_away} boxes were left out: the model has {self.words} ids at a time"
        return notes | ({"warnings": [full]} if self.turned_away else {})

    def _recognise(self, boxes: Tensor, embeddings: Tensor) -> np.ndarray:
        """Each box's word, or NEWBORN."""
        count = len(boxes)
        self.boxes += count
        if not (count and len(self.history.words)):
            return np.full(count, NEWBORN)
        newborn = self.history.words.new_full([count], NEWBORN)
        current = Tokens(embeddings, newborn, torch.full_like(newborn, self.time))
        chances = self.decoder.id_decoder(self.history, current).softmax(1).cpu().numpy()
        self.conflicts += count_conflicts(chances)
        if self.values["remedy"]:
            # The IoU of a box that has hardly moved counts as much as the decoder's vote.
            words, last = self.previous
            iou = box_iou(corners(boxes), corners(last)).cpu().numpy()
            chances[:, words] += iou * (iou >= STILL_IOU)
        widened = np.pad(chances, [(0, 0), (0, count - 1)], "edge")  # any box may be newborn
        rows, words = linear_sum_assignment(widened, maximize=True)
        sure = widened[rows, words] >= self.values["id_score"]
        return np.where(sure & np.isin(words, self.history.words.cpu()), words, NEWBORN)

    def _admit(self, words: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The rows that are kept: the known, and the best newborns for which there are words."""
        known = np.flatnonzero(words != NEWBORN)
        newborns = np.flatnonzero((words == NEWBORN) & (scores > self.values["birth_score"]))
        best = newborns[np.argsort(-scores[newborns], kind="stable")][: self.words - len(known)]
        self.turned_away += len(newborns) - len(best)
        return np.sort(np.concatenate([known, best]))

    def _new_word(self) -> int:
        word = len(self.ids)
        if word == self.words:
            del self.ids[word := next(iter(self.ids))]
            self.history = self.history.select(self.history.words != word)
        self.last_id += 1
        self.ids[word] = self.last_id
        return word
