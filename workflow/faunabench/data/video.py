"""Video files, through PyAV. Frames are (height, width, 3) uint8 in BGR order."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from faunabench.common.ahead import ahead
from faunabench.common.errors import InputError
from faunabench.common.files import staged_file

FOR_ANALYSIS = {"crf": "22", "preset": "veryfast"}
FOR_WATCHING = {"crf": "26", "preset": "ultrafast"}  # five times quicker, in about as many bytes


def read_video(path: Path) -> Iterator[np.ndarray]:
    """Yield upright frames. A damaged or cut-off file raises where it stops."""
    count = packets = 0
    reached, converter = 0.0, VideoReformatter()  # a frame's own would be set up anew each time
    try:
        with _open(path) as stream:
            stream.codec_context.thread_type = "AUTO"
            for packet in stream.container.demux(stream):
                packets += packet.size > 0
                if packet.is_corrupt:
                    raise InputError(f"{path}: damaged or cut off after frame {count}")
                for frame in packet.decode():
                    if frame.is_corrupt:
                        raise InputError(f"{path}: frame {count + 1} is damaged")
                    pixels = converter.reformat(frame, format="bgr24").to_ndarray()
                    yield np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
                    count += 1
                    if frame.pts is not None and frame.time_base:
                        reached = float((frame.pts + frame.duration) * frame.time_base)
            if count == 0 or _ends_early(stream, packets, reached):
                raise InputError(f"{path}: cut off after frame {count}")
    except av.FFmpegError as error:
        raise InputError(f"{path}: unreadable after frame {count}: {error.strerror}") from None


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    """Yield the file's first video stream."""
    try:
        container = av.open(str(path.absolute()))
    except av.FFmpegError as error:
        raise InputError(f"{path}: not a readable video: {error.strerror}") from None
    with container:
        if not container.streams.video:
            raise InputError(f"{path}: holds no video")
        yield container.streams.video[0]


def _ends_early(stream: av.VideoStream, packets: int, reached: float) -> bool:
    """Whether the file promises more than was read, to `reached` seconds."""
    if 0 < stream.frames <= packets:
        return False
    # Edit lists and dropped frames also leave the count short, so the clock decides.
    if stream.duration and stream.time_base:
        promised = float(stream.duration * stream.time_base)
    elif clock := stream.metadata.get("DURATION"):  # Matroska
        hours, minutes, seconds = map(float, clock.split(":"))
        promised = 3600 * hours + 60 * minutes + seconds
    else:
        return False
    return reached > 0 and promised - reached > 2.5 * reached / packets


def video_frame_rate(path: Path) -> float | None:
    with _open(path) as stream:
        rate = stream.average_rate
    return float(rate) if rate else None


def video_length(path: Path) -> int:
    """The number of frames, from the packets and without decoding."""
    return len(_stamps(path))


def video_frame_times(path: Path) -> np.ndarray | None:
    """Each frame's seconds since the first, which a variable frame rate spaces unevenly."""
    stamps = np.sort(_stamps(path))
    if len(stamps) and (np.diff(stamps) > 0).all():
        return stamps - stamps[0]
    rate = video_frame_rate(path)  # AVI and bare streams may carry no stamps
    return np.arange(len(stamps)) / rate if rate else None


def _stamps(path: Path) -> np.ndarray:
    try:
        with _open(path) as stream:
            shown = (p for p in stream.container.demux(stream) if p.size and not p.is_discard)
            stamps = np.array([packet.pts for packet in shown], float)
            return stamps * float(stream.time_base or np.nan)
    except av.FFmpegError as error:
        raise InputError(f"{path}: unreadable: {error.strerror}") from None


def write_video(
    path: Path, frames: Iterable[np.ndarray], frame_rate: float, x264: dict[str, str] = FOR_ANALYSIS
) -> None:
    """Write H.264 that browsers play. The next frames are made meanwhile."""
    with staged_file(path) as scratch, av.open(str(scratch.absolute()), "w") as container:
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options=dict(x264))
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"
        codec.thread_count = 1  # x264's output depends on the number of threads
        for index, frame in enumerate(ahead(_as_frame, frames, 1)):
            if index == 0:
                codec.width, codec.height = frame.width, frame.height
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _as_frame(pixels: np.ndarray) -> av.VideoFrame:
    """An odd last row or column is cut, as H.264 requires."""
    height, width = (side // 2 * 2 for side in pixels.shape[:2])
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[:height, :width]), format="bgr24")
