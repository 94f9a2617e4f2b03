"""A wall clock that is wound forward, here and on the remotes at the same moment."""

import mmap
import os
import sys
import time

# It stands in for a remote's Python, which is called as `python OPTIONS -c CODE ARGUMENTS`.
WOUND_PYTHON = """#!{python} -ISB
import mmap, sys, time
with open({path!r}, "rb") as file:
    ahead = memoryview(mmap.mmap(file.fileno(), 8, access=mmap.ACCESS_READ)).cast("d")
real = time.time
time.time = lambda: real() + ahead[0]
code, *sys.argv[1:] = sys.argv[sys.argv.index("-c") + 1 :]
exec(code, {{"__name__": "__main__"}})
"""


class WoundClock:
    """It runs ahead of the real one, so that each process has started before what it writes."""

    def __init__(self, folder, monkeypatch):
        path, self.python = folder / "clock", folder / "wound-python"
        path.write_bytes(bytes(8))
        with path.open("r+b") as file:
            self._ahead = memoryview(mmap.mmap(file.fileno(), 8)).cast("d")
        self.python.write_text(WOUND_PYTHON.format(python=sys.executable, path=str(path)))
        self.python.chmod(0o700)
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + self._ahead[0])

    def wind(self, seconds):
        self._ahead[0] += seconds


def touch(home, *paths):
    """The file system's clock is not wound, so these and their folders are given the time."""
    folders = {above for path in paths for above in path.parents if above.is_relative_to(home)}
    for path in (*paths, *folders):
        os.utime(path, (time.time(), time.time()))
