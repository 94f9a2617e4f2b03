"""JSON values from a fuzzer's bytes. Random bytes are hardly ever JSON, so shapes are mutated."""

import ast
import copy
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from atheris import FuzzedDataProvider

import agent_island
from fuzz.oracles import is_unsafe

MAX_DEPTH = 3
MAX_RECORDS = 10
EDGES = [
    *(None, True, False, 0, -1, 1e308, float("nan"), float("inf"), 2**63, 10**400, "", [], {}),
    *("\ud83d", "\x00", "\x1b[2J", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "../.."),
]
# A fuzzer seldom hits on these by itself. Two surrogates stand for all.
UNSAFE = "".join(filter(is_unsafe, map(chr, range(0xD801)))) + "\udfff"
SHAPES = None, 1, "a", [1], [{}], {"a": 1}
FAR_NUMBERS = (-1.0, -1e12, 1e11, 1e14, 2**53 - 1, 1e308)
FAR_DATES = ("0001-01-01T00:00:00Z", "1969-01-01T00:00:00Z", "9999-12-31T23:59:59-23:59")


def words_of(*packages: str) -> list[str]:
    """The short strings in the code under test: its keys, types and tags."""
    root = Path(agent_island.__file__).parent
    trees = (ast.parse(path.read_bytes()) for name in packages for path in root.glob(name))
    constants = (
        node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
    )
    return sorted({word for word in constants if isinstance(word, str) and len(word) < 32})


def extremes(sample: object) -> Iterator[object]:
    """Copies in which one number, date or text at a time is as bad as its kind can be."""
    if isinstance(sample, dict):
        for key, inner in sample.items():
            yield from (sample | {key: changed} for changed in extremes(inner))
    elif isinstance(sample, list):
        for at, inner in enumerate(sample):
            yield from ([*sample[:at], changed, *sample[at + 1 :]] for changed in extremes(inner))
    elif isinstance(sample, str):
        is_date = sample[:4].isdigit() and sample.endswith("Z")
        yield from FAR_DATES if is_date else [f"{sample} {UNSAFE} end"]
    elif type(sample) in (int, float):
        yield from FAR_NUMBERS


def misshapen(sample: object) -> Iterator[object]:
    """Copies in which one value at a time is of another type."""
    pairs = sample.items() if isinstance(sample, dict) else ()
    for key, inner in enumerate(sample) if isinstance(sample, list) else pairs:
        for changed in (*SHAPES, *misshapen(inner)):
            result = copy.copy(sample)
            result[key] = changed
            yield result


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


def edited(source: FuzzedDataProvider, story: list[dict], words: list[str]) -> list[dict]:
    """A stretch of it, in which a few records are changed, lost, or written in another place."""
    start = source.ConsumeIntInRange(0, len(story) - 1)
    records = story[start : start + MAX_RECORDS]
    for _ in range(source.ConsumeIntInRange(1, 6)):
        at = source.ConsumeIntInRange(0, len(records) - 1)
        match source.ConsumeIntInRange(0, 5):
            case 0 if len(records) > 1:
                del records[at]
            case 1:
                records.insert(at, mutated(source, source.PickValueInList(story), words))
            case 2 if worst := list(extremes(records[at])):
                records[at] = source.PickValueInList(worst)
            case _:
                records[at] = mutated(source, records[at], words)
    return records


def in_pieces(source: FuzzedDataProvider, data: bytes) -> list[bytes]:
    cuts = [source.ConsumeIntInRange(0, len(data)) for _ in range(source.ConsumeIntInRange(0, 3))]
    return [data[start:end] for start, end in pairwise([0, *sorted(cuts), len(data)])]
