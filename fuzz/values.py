"""JSON values from a fuzzer's bytes. Random bytes are hardly ever JSON, so shapes are mutated."""

import copy

from atheris import FuzzedDataProvider

MAX_DEPTH = 3
EDGES = [
    *(None, True, False, 0, -1, 1e308, float("nan"), float("inf"), 2**63, 10**400, "", [], {}),
    *("\ud83d", "\x00", "\x1b[2J", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "../.."),
]


def value(source: FuzzedDataProvider, words: list[str], depth: int = 0) -> object:
    match source.ConsumeIntInRange(0, 5 if depth < MAX_DEPTH else 3):
        case 0:
            return copy.copy(source.PickValueInList(EDGES))
        case 1:
            return source.PickValueInList(words)
        case 2:
            return source.ConsumeUnicode(source.ConsumeIntInRange(0, 80))
        case 3:
            return source.ConsumeInt(5)
        case 4:
            return [value(source, words, depth + 1) for _ in range(source.ConsumeIntInRange(0, 3))]
    keys = [source.PickValueInList(words) for _ in range(source.ConsumeIntInRange(0, 3))]
    return {key: value(source, words, depth + 1) for key in keys}


def mutated(source: FuzzedDataProvider, sample: dict, words: list[str]) -> dict:
    """A copy with a few values replaced or added, at any depth."""
    result = copy.deepcopy(sample)
    for _ in range(source.ConsumeIntInRange(0, 3)):
        holder = result
        while True:
            keys = list(holder) if isinstance(holder, dict) else list(range(len(holder)))
            if isinstance(holder, dict):
                keys.append(source.PickValueInList(words))
            key = source.PickValueInList(keys)
            inner = holder.get(key) if isinstance(holder, dict) else holder[key]
            if not (inner and isinstance(inner, dict | list) and source.ConsumeIntInRange(0, 3)):
                break
            holder = inner
        holder[key] = value(source, words)
    return result
