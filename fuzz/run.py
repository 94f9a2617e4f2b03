"""One target in this process. `python -m fuzz` gives it a scratch home and libFuzzer's options."""

import sys
from importlib import import_module

import atheris

# All of the run is inside, since the app imports much of itself only when that is needed.
with atheris.instrument_imports(include=["agent_island"]):
    check = import_module(f"fuzz.targets.{sys.argv.pop(1)}").prepare()
    atheris.Setup(sys.argv, lambda data: check(atheris.FuzzedDataProvider(data)))
    atheris.Fuzz()
