"""Fuzz each target for a bounded time, in a scratch home. A finding is saved, and fails the run."""

import argparse
import os
import pkgutil
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from fuzz import targets

TARGETS = [module.name for module in pkgutil.iter_modules(targets.__path__)]
# With nothing on its PATH, no input can start a real client.
FOLDERS = ("HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "AGENT_ISLAND_HOME", "PATH")
LIMITS = ("-timeout=30", "-rss_limit_mb=1024", "-max_len=20000", "-len_control=0")
FIRST_INPUTS, FIRST_INPUT_BYTES = 50, 1_500


def main() -> int:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    parser.add_argument("--only", choices=TARGETS, action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(partial(passes, args.seconds, args.seed), args.only or TARGETS))
    return int(not all(passed))


def passes(seconds: int, seed: int, target: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        variables = {name: str(Path(scratch, name.lower())) for name in FOLDERS}
        variables["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        options = *LIMITS, f"-seed={seed}", f"-max_total_time={seconds}"
        options += f"-artifact_prefix={tempfile.gettempdir()}/", first_inputs(scratch, seed)
        done = subprocess.run(
            [sys.executable, "-m", "fuzz.run", target, *options],
            env=variables,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    lines = done.stderr.splitlines()
    if done.returncode:
        print(f"{target} failed:", done.stdout[-4_000:], *lines[-12:], sep="\n", flush=True)
    else:
        print(f"{target}:", next(line for line in lines if "\tDONE" in line), flush=True)
    return not done.returncode


def first_inputs(scratch: str, seed: int) -> str:
    """An input is a series of choices, so a random one goes deep, and an empty one makes none."""
    (folder := Path(scratch, "inputs")).mkdir()
    chance = random.Random(seed)
    for number in range(FIRST_INPUTS):
        (folder / str(number)).write_bytes(chance.randbytes(FIRST_INPUT_BYTES))
    return str(folder)


sys.exit(main())
