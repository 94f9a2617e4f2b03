"""A volume for players that have none."""

import io
import wave
from array import array
from pathlib import Path

from agent_island.store.atomic import write_atomically
from agent_island.store.places import Places

MAX_SCALED_FRAMES = 48_000 * 30
_SAMPLE_BYTES = 2


def at_volume(path: Path, volume: float) -> Path:
    """A quieter copy of a 16-bit WAV file. Any other file, or a long one, plays as it is."""
    if volume >= 1:
        return path
    try:
        with path.open("rb") as file, wave.open(file) as sound:
            form = sound.getparams()
            if form.sampwidth != _SAMPLE_BYTES or form.nframes > MAX_SCALED_FRAMES:
                return path
            samples = array("h", sound.readframes(form.nframes))
        scaled = io.BytesIO()
        with wave.open(scaled, "wb") as quieter:
            quieter.setparams(form)
            quieter.writeframes(array("h", [int(sample * volume) for sample in samples]))
        copy = Places.from_environment().private_dir() / "sound.wav"
        write_atomically(copy, scaled.getvalue())
    except (wave.Error, EOFError, ValueError, OSError):
        return path  # Too loud is better than unheard
    return copy
