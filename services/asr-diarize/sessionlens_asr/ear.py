"""From sound to words with their voices. Recordings and live audio both come through here."""

import logging
import os

import numpy as np

from sessionlens_asr.clips import Clip, finished_clips, lanes
from sessionlens_asr.decoding import Pcm
from sessionlens_asr.models import Models
from sessionlens_asr.recogniser import WINDOW, Recogniser
from sessionlens_asr.voices import Voices
from sessionlens_asr.words import Word
from sessionlens_common.audio import RATE
from sessionlens_common.settings import Settings

LIVE_CLIP = 5 * RATE  # a turn's results wait for its last clip, so that one is kept short

log = logging.getLogger(__name__)


class Ear:
    """Holds no state, and takes `workers` calls at once."""

    def __init__(self, settings: Settings, workers: int = 1) -> None:
        models = Models(settings.speech_models, settings.whisper).fetch()
        threads = settings.speech_threads or min(4, os.cpu_count() or 1)
        self._voices = Voices(models.segmenter, models.voice)
        try:
            self._recogniser = Recogniser(models.whisper, "auto", threads, workers)
            # Warms it up, and finds out whether a GPU has the libraries that it needs.
            self._recogniser.recognise({0: np.zeros(RATE, np.float32)}, [Clip(0, RATE, 0)], False)
        except RuntimeError, ValueError:
            log.warning("the GPU cannot run Whisper (it needs cuBLAS 12), so the CPU does")
            self._recogniser = Recogniser(models.whisper, "cpu", threads, workers)

    def hear(
        self, block: Pcm, origin: int, cursor: int, final: bool, live: bool = False
    ) -> tuple[list[Word], int]:
        """The words from sample `cursor` on that are surely whole, and the sample to go on from.

        `block` starts at sample `origin`; what it holds before `cursor` helps to tell voices apart.
        """
        if origin + len(block) - cursor < RATE // 10:
            return [], origin + len(block) if final else cursor
        sound = lanes(block)
        clips, stop = finished_clips(sound, cursor - origin, LIVE_CLIP if live else WINDOW, final)
        by_clip = self._recogniser.recognise(sound, clips, check_language=not live)
        for side, lane in sound.items():
            if own := [word for words in by_clip for word in words if word.side == side]:
                self._voices.describe(lane, own)
        # Whisper finds words in any sound. Where the segmenter hears nobody, they are invented.
        heard = [word for words in by_clip if any(w.weight for w in words) for word in words]
        for word in heard:
            word.start, word.end = (round(t + origin / RATE, 2) for t in (word.start, word.end))
        return heard, origin + stop
