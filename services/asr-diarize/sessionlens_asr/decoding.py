"""A recording's sound as 16 kHz samples, a little at a time."""

from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from sessionlens_common.audio import MAX_HOURS, RATE
from sessionlens_common.errors import UserError

Pcm = NDArray[np.int16]  # a row a sample, a column a channel

# FFmpeg also reads playlists, which would make it open other files and hosts.
_CONTAINERS = {"format_whitelist": "aac,flac,matroska,mov,mp3,ogg,w64,wav"}
_DAMAGED = "the recording is damaged, cut short or not a sound file; save or export it again"
_BAD_PACKETS = 0.01  # players skip the odd one, such as a tag in the middle of an MP3


class Recording:
    def __init__(self, file: BinaryIO) -> None:
        try:
            self._container = av.open(file, "r", container_options=_CONTAINERS)
        except av.FFmpegError, OSError:
            raise UserError(_DAMAGED) from None
        tracks = self._container.streams.audio
        if not tracks:
            raise UserError("the file has no sound track")
        self._track = tracks[0]
        if self._track.cctx is None or not self._track.cctx.channels:
            raise UserError(_DAMAGED)
        self.channels = min(2, self._track.cctx.channels)
        self.seconds = (self._container.duration or 0) / av.time_base  # 0 where it does not say
        _check_length(self.seconds)
        self.doubts: list[str] = []
        if len(tracks) > 1:
            self.doubts.append(f"The file has {len(tracks)} sound tracks; only the first was read.")

    def blocks(self, samples: int = RATE) -> Iterator[Pcm]:
        read = 0
        with self._container:
            try:
                for frame in self._resampled(samples):
                    block: Pcm = frame.to_ndarray().reshape(-1, self.channels)  # type: ignore[assignment]
                    read += len(block)
                    _check_length(read / RATE)
                    yield block
            except av.FFmpegError, ValueError:
                raise UserError(_DAMAGED) from None
            # These two formats state no length: FFmpeg guesses one from their first frames.
            stated = self._container.format.name not in ("mp3", "aac")
            if stated and read / RATE < 0.9 * self.seconds - 1:
                self.doubts.append("The file is cut short, so the end of the session is missing.")

    def _resampled(self, samples: int) -> Iterator[av.AudioFrame]:
        layout = "mono" if self.channels == 1 else "stereo"
        resampler, good, bad = av.AudioResampler("s16", layout, RATE, samples), 0, 0
        for packet in self._container.demux(self._track):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                bad += 1
                continue
            for frame in frames:
                good, frame.pts = good + 1, None
                yield from resampler.resample(frame)
        if not good or bad > 1 + _BAD_PACKETS * good:
            raise UserError(_DAMAGED)
        yield from resampler.resample(None)


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise UserError(f"the recording is longer than {MAX_HOURS} hours; split it into sessions")
