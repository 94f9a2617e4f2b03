"""Write the alarm's chimes to resources/: soft struck bars, made from sine waves."""

import math
import struct
import wave
from pathlib import Path

RATE_HZ = 22_050
PEAK = 0.7
ATTACK_S = 0.008
RING_S = 0.9
# Each is a multiple of the pitch, its loudness, and the seconds in which it falls to 37%.
PARTIALS = ((1, 1.0, 0.24), (2, 0.16, 0.12), (4, 0.07, 0.04))
# Each note is a start in seconds and a MIDI pitch. A question rises, and an error falls.
CHIMES = {
    "turn_finished": ((0.0, 72), (0.13, 79)),
    "needs_input": ((0.0, 76), (0.12, 76), (0.27, 83)),
    "error": ((0.0, 69), (0.18, 64)),
}


def strike(pitch: int, at_s: float) -> float:
    if not 0 <= at_s < RING_S:
        return 0.0
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    envelope = min(at_s / ATTACK_S, 1) * (1 - (at_s / RING_S) ** 4)
    return envelope * sum(
        loudness * math.exp(-at_s / decay_s) * math.sin(math.tau * hertz * multiple * at_s)
        for multiple, loudness, decay_s in PARTIALS
    )


def write(path: Path, notes: tuple[tuple[float, int], ...]) -> None:
    times = (frame / RATE_HZ for frame in range(round((notes[-1][0] + RING_S) * RATE_HZ)))
    levels = [sum(strike(pitch, at - start) for start, pitch in notes) for at in times]
    gain = PEAK * 32_767 / max(map(abs, levels))
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, RATE_HZ, len(levels), "NONE", ""))
        sound.writeframes(b"".join(struct.pack("<h", round(level * gain)) for level in levels))


if __name__ == "__main__":
    for name, notes in CHIMES.items():
        write(Path(__file__).resolve().parents[1] / "resources" / f"{name}.wav", notes)
