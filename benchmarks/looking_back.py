"""`usage` and `search` over all of S1 and S10, beside ccusage and ripgrep in the same run."""

import json
import os
import resource
import statistics
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

from agent_island.demo.writers import ClaudeSession
from benchmarks.figure import Figure
from benchmarks.history import DAY_S, PRICED_MODEL, history
from benchmarks.listing import ccusage
from benchmarks.processes import ISLAND, environment, run_once

RUNS = 3
SCALES = 1, 10
USAGE = [ISLAND, "usage", "--since", "365d", "--json"]
TODAY, NOWHERE = "the ledger is off by one cent", "the cache returns no naïve answer"


def measure(scratch: Path) -> Iterator[Figure]:
    peer = [ccusage(scratch / "ccusage"), "daily", "--json", "--offline"]
    for scale in SCALES:
        home = history(scratch, scale, other_homes=False)  # ccusage counts those differently
        yield from _usage(f"S{scale}", home, peer)
        session = ClaudeSession(home / ".claude").prompt(f"Why is it that {TODAY}?").finish()
        try:
            yield from _search(f"S{scale}", home)
        finally:
            session.path.unlink()


def _usage(name: str, home: Path, peer: list[str]) -> Iterator[Figure]:
    """The further turn goes to the largest transcript of a day, which is then the most to check."""
    largest = max((home / ".claude").rglob("*.jsonl"), key=_size_if_of_today)
    size, rounds = largest.stat().st_size, []
    for _ in range(RUNS):
        variables = environment(home) | {"DO_NOT_TRACK": "1"}
        theirs, first = _run(peer, variables), _run(USAGE, variables)
        writer = ClaudeSession(home / ".claude")
        writer.path, reply = largest, writer.assistant({"type": "text", "text": "Yes"}, "end_turn")
        reply["message"]["model"] = PRICED_MODEL
        writer.append(writer.user("More"), reply)
        again = _run(USAGE, variables)
        os.truncate(largest, size)
        assert _tokens(first) == theirs["reply"]["totals"]["totalTokens"]
        assert _tokens(again) == _tokens(first) + writer.tokens
        rounds.append((theirs, first, again))
    for side, what, key, unit, share in (
        (1, "first run: CPU time", "cpu_s", "s", 1.0),
        (1, "first run: memory", "peak_mib", "MiB", 0.6),
        (2, "after one more turn: time", "wall_s", "s", 0.3),
    ):
        own, other = (statistics.median(one[at][key] for one in rounds) for at in (side, 0))
        yield Figure(f"usage, {name}, {what}", own, unit)
        yield Figure(f"usage, {name}, {what}, as a share of ccusage's", own / other, "", share)


def _search(name: str, home: Path) -> Iterator[Figure]:
    variables, search = environment(home), [ISLAND, "search", "--json"]
    ripgrep = [str(Path(sysconfig.get_path("scripts"), "rg")), "--no-config", "-uu", "-iF", NOWHERE]
    fruitless = ["sh", "-c", '! "$@" && echo {}', "sh", *ripgrep, *map(str, home.glob(".c*"))]
    commands = [*search, "--limit", "1", TODAY], [*search, NOWHERE], fruitless
    rounds = [[_run(one, variables) for one in commands] for _ in range(2 * RUNS - 1)]
    assert [len(one["reply"]["matches"]) for one in rounds[0][:2]] == [1, 0]
    today, nowhere, other = (
        statistics.median(one[n]["wall_s"] for one in rounds) for n in range(3)
    )
    yield Figure(f"search, {name}, a phrase of today", today, "s", 0.4)
    yield Figure(f"search, {name}, a phrase that is nowhere", nowhere, "s")
    yield Figure(f"search, {name}, the same in times ripgrep's", nowhere / other, "", 3)


def _run(command: list[str], variables: dict[str, str]) -> dict:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output, wall_s, peak_mib = run_once(command, variables)
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return {"reply": json.loads(output), "wall_s": wall_s, "cpu_s": cpu_s, "peak_mib": peak_mib}


def _tokens(run: dict) -> int:
    total = run["reply"]["total"]
    return sum(total[f"{kind}Tokens"] for kind in ("input", "cacheRead", "cacheWrite", "output"))


def _size_if_of_today(path: Path) -> int:
    found = path.stat()
    return found.st_size if found.st_mtime > time.time() - DAY_S else 0
