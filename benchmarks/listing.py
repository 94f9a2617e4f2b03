"""`ls --json` with no app running, against ccusage in the same run."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.history import DAY_S, LISTED_SESSIONS, history
from benchmarks.processes import ISLAND, environment, run_once

CCUSAGE = "ccusage@20.0.24"
RUNS = 9


def measure(scratch: Path) -> Iterator[Figure]:
    yesterday = time.strftime("%Y%m%d", time.localtime(time.time() - DAY_S))
    peer = [ccusage(scratch / "ccusage"), "session", "--json", "--offline", "--since", yesterday]
    for scale in (1, 10):
        variables = environment(history(scratch, scale)) | {"DO_NOT_TRACK": "1"}
        ours = [ISLAND, "ls", "--json"]
        # In turns, so that a busy spell hits both. The first round only warms the caches.
        rounds = [[run_once(one, variables) for one in (ours, peer)] for _ in range(RUNS + 1)][1:]
        (listing, *_), (report, *_) = rounds[0]
        assert len(json.loads(listing)["sessions"]) == LISTED_SESSIONS
        assert json.loads(report)["totals"]["totalTokens"] > 0
        for column, what, unit, share in ((1, "time", "s", 0.33), (2, "memory", "MiB", 0.25)):
            own, other = (statistics.median(one[side][column] for one in rounds) for side in (0, 1))
            yield Figure(f"ls, S{scale}: {what}", own, unit)
            yield Figure(f"ccusage, S{scale}: {what}", other, unit)
            yield Figure(f"ls, S{scale}: share of ccusage's {what}", own / other, "", share)


def ccusage(folder: Path) -> str:
    """Its native program, without the Node.js launcher."""
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--silent"]
    subprocess.run(["npm", "install", "--prefix", folder, *quietly, CCUSAGE], check=True)
    program = next(folder.glob("node_modules/@ccusage/*/bin/ccusage"))
    program.chmod(0o755)
    return str(program)
