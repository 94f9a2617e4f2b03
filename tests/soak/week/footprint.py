"""What the app holds at the end of a day, and how much more it may hold at the end of the week."""

import gc
import threading

import psutil

from agent_island.store import usage_cache

CACHE_BYTES_A_FILE = 2**11  # It also holds OpenCode's sessions, which have no files


def footprint(app, remote, own_children):
    """`own_children` are the script's processes, which stand in for clients."""
    gc.collect()
    process, home = psutil.Process(), app.service.places.config_file.parent
    own = [path for path in home.rglob("*") if path.is_file()]
    # The totals' cache follows the transcripts that exist, and those do not level off.
    cache = [path for path in own if path.name == usage_cache.FILE_NAME]
    stored = [path for path in own if not path.name.startswith(usage_cache.FILE_NAME)]
    transcripts = len(list(home.parent.glob(".*/**/*.jsonl")))
    assert sum(path.stat().st_size for path in cache) <= CACHE_BYTES_A_FILE * transcripts
    return {
        "MiB": process.memory_info().rss / 2**20,
        "objects": len(gc.get_objects()),
        "threads": threading.active_count(),
        "handles": process.num_fds() - len(own_children),
        "children": len(process.children(recursive=True)) - len(own_children),
        "sessions": len(app.engine.snapshot.sessions),
        "stored KiB": sum(path.stat().st_size for path in stored) / 2**10,
        "remote's MiB": remote.memory_info().rss / 2**20,
        "remote's threads": remote.num_threads(),
        "remote's handles": remote.num_fds(),
    }


def overgrown(days):
    """By how much each figure has grown, if that is more than it may.

    One day is busier than another, so growth has to last: from days 2 and 3 to the last two.
    """
    settled = {what: max(day[what] for day in days[1:3]) for what in days[0]}
    last = {what: min(day[what] for day in days[-2:]) for what in days[0]}
    allowed = {
        "MiB": 8,
        "objects": settled["objects"] / 20,
        "threads": 3,
        "handles": 3,
        "children": 1,
        "sessions": settled["sessions"] / 2,
        "stored KiB": 512,
        "remote's MiB": 3,
        "remote's threads": 3,
        "remote's handles": 3,
    }
    growth = {what: last[what] - settled[what] for what in last}
    return {what: grown for what, grown in growth.items() if grown > allowed[what]}
