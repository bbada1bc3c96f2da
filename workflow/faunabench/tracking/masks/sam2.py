"""SAM 2.1 as both McByte's mask generator and its propagator."""

from typing import Any

import numpy as np
import torch
from trackers.core.mcbyte.masks.base import (
    MaskGenerator,
    MaskOutput,
    MaskPropagator,
    TrackletSnapshot,
)
from transformers import Sam2VideoModel, Sam2VideoProcessor

from faunabench.detection.precision import half_precision


class Sam2(MaskGenerator, MaskPropagator):
    """Each animal has a session of its own, since a session cannot forget one object."""

    def __init__(self, model: str, device: torch.device) -> None:
        self._model: Any = Sam2VideoModel.from_pretrained(model).eval().to(device)
        self._processor: Any = Sam2VideoProcessor.from_pretrained(model)
        self._device = device
        self._features = self._processor.init_video_session(inference_device=device).cache
        self._frame: np.ndarray | None = None
        self._index = -1
        self._sessions: dict[int, Any] = {}

    def generate(self, frame: np.ndarray, tracklets: list[TrackletSnapshot]) -> MaskOutput:
        self._turn_to(frame)
        for tracklet in tracklets:
            session = self._processor.init_video_session(inference_device=self._device)
            session.cache = self._features  # so that a frame is encoded once
            self._processor.add_inputs_to_inference_session(
                session,
                self._index,
                obj_ids=1,
                input_boxes=[[tracklet.xyxy.tolist()]],
                original_size=frame.shape[:2],
            )
            self._sessions[tracklet.tracker_id] = session
        return self._segment(frame, [tracklet.tracker_id for tracklet in tracklets])

    def propagate(self, frame: np.ndarray) -> MaskOutput | None:
        self._turn_to(frame)
        return self._segment(frame, list(self._sessions)) if self._sessions else None

    def initialize(self, frame: np.ndarray, mask_output: MaskOutput) -> None:
        """`generate` has already put these masks in memory."""

    add_masks = initialize

    def remove_masks(self, tracklet_ids: list[int]) -> None:
        for identity in tracklet_ids:
            self._sessions.pop(identity, None)

    def reset(self) -> None:
        self._sessions.clear()

    def _turn_to(self, frame: np.ndarray) -> None:
        if frame is not self._frame:
            self._frame, self._index = frame, self._index + 1
            self._pixels = self._processor(images=frame, return_tensors="pt").pixel_values[0]

    @torch.inference_mode()
    def _segment(self, frame: np.ndarray, identities: list[int]) -> MaskOutput:
        masks, confidences = [], {}
        for identity in identities:
            session = self._sessions[identity]
            with half_precision(self._device):
                output = self._model(session, frame_idx=self._index, frame=self._pixels)
            self._forget(session)
            logits = torch.nn.functional.interpolate(
                output.pred_masks.float(), frame.shape[:2], mode="bilinear"
            )[0, 0]
            masks.append((logits > 0).cpu().numpy())
            confidences[identity] = float(logits[logits > 0].sigmoid().mean().nan_to_num())
        places = {identity: place for place, identity in enumerate(identities)}
        return MaskOutput(np.stack(masks), places, confidences)

    def _forget(self, session: Any) -> None:
        """Drop what the model will not look at again, so that memory does not grow."""
        session.processed_frames.clear()
        recent = session.output_dict_per_obj[0]["non_cond_frame_outputs"]
        recent.pop(self._index - self._model.config.max_object_pointers_in_encoder, None)
        recent.get(self._index, {}).pop("high_res_masks", None)
