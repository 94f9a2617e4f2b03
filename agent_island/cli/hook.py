"""`hook`: what Codex runs before it shows a permission prompt.

Codex waits for it and takes any output for a decision. So it is quick and silent, and succeeds
whatever happens.
"""

import _thread
import os
import sys

MAX_INPUT_BYTES = 2**20
READ_BYTES = 2**16
# Several short waits, so that a machine that stalls for a moment does not use them all up.
INPUT_WAITS = 3
INPUT_WAIT_S = 0.01


def run_hook() -> None:
    try:
        data, ended = bytearray(), _thread.allocate_lock()
        ended.acquire()
        # A thread, because Windows cannot wait on a pipe for a limited time.
        _thread.start_new_thread(_read_input, (data, ended))
        from agent_island.agents.hook_spool import STATE_OPTION, spool

        # `setup` names the folder, since working it out would double our time.
        state_dir = sys.argv[-1] if sys.argv[-2:-1] == [STATE_OPTION] else _own_state_dir()
        any(ended.acquire(timeout=INPUT_WAIT_S) for _ in range(INPUT_WAITS))
        spool(state_dir, bytes(data))
    except Exception:  # There is nobody to tell, and `doctor` shows when the hook last ran
        return


def _own_state_dir() -> str:
    from agent_island.store.places import Places

    return str(Places.from_environment().state_dir)


def _read_input(data: bytearray, ended: _thread.LockType) -> None:
    try:
        # What is past the limit is still read, so that the writer sees no broken pipe.
        while block := os.read(0, READ_BYTES):
            data += block[: MAX_INPUT_BYTES - len(data)]
    except OSError:
        return
    finally:
        ended.release()
