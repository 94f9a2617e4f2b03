"""Noticing that a request was approved, which neither a hook nor the rollout tells at the time.

Codex then starts the command as its own child, with the thread's id in its environment. Without
this, a slow command would leave its request waiting until its first report, ten seconds later.
"""

from contextlib import suppress

from agent_island.disk.stamps import Stamp, stamp

THREAD_VARIABLE = "CODEX_THREAD_ID"
# Commands that needed no approval may be starting beside the request, and records be landing.
SETTLE_S = 0.5


class AnswerWatch:
    def __init__(self, thread_id: str, codex_pid: int, rollout: str, asked_at: float) -> None:
        self.is_over = (
            False  # Codex is out of sight, or the rollout has moved on and tells the rest
        )
        self._thread_id = thread_id
        self._codex_pid = codex_pid
        self._rollout = rollout
        self._asked_at = asked_at
        self._before: tuple[set[int], Stamp | None] | None = None

    def prompt_closed(self, now: float) -> bool:
        """Whether a command has started since the last call, or Codex has gone."""
        if now < self._asked_at + SETTLE_S:
            return False
        import psutil

        pids, written = set(psutil.pids()), stamp(self._rollout)
        old_pids, old_written = self._before or (pids, written)
        self._before = pids, written
        self.is_over = self._codex_pid not in pids or written != old_written
        if self._codex_pid in old_pids - pids:
            return True  # Or the request would come back when the thread is resumed
        for pid in pids - old_pids:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.ppid() != self._codex_pid:
                    continue
                # Until it has loaded its program, a child has Codex's environment: look again.
                pids.discard(pid)
                if process.environ().get(THREAD_VARIABLE) == self._thread_id:
                    return True
        return False
