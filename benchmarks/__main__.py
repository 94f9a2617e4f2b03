"""Print each figure beside its target. It exits with 1 if one is missed."""

import argparse
import compileall
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import agent_island

NAMES = (
    "listing",
    "latency",
    "idle",
    "looking_back",
    "while_looking_back",
    "crowd",
    "quiet_workflow",
    "show",
    "hook",
    "status",
    "card",
    "answers",
    "family",
    "remote",
    "transcript_tab",
    "workflow_stream",
)
SHARE_A_HISTORY = NAMES[:5]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; default all"
    )
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is called {unknown.pop()}")
    compileall.compile_dir(Path(agent_island.__file__).parent, quiet=1)  # As an installer does
    missed = 0
    print("| Figure | Measured | At most | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="island-") as scratch:
        for name in names:
            folder = Path(scratch, "history" if name in SHARE_A_HISTORY else name)
            folder.mkdir(exist_ok=True)
            for figure in import_module(f"benchmarks.{name}").measure(folder):
                missed += not figure.holds
                target = "" if figure.at_most is None else f"{figure.at_most:.3g} {figure.unit}"
                cells = figure.name, f"{figure.value:.3g} {figure.unit}", target
                print(
                    "|",
                    " | ".join(map(str.strip, cells)),
                    "| |" if figure.holds else "| MISSED |",
                    flush=True,
                )
    return 1 if missed else 0


sys.exit(main())
