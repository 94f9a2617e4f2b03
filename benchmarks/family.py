"""A family of 1,000 agents that all spend, beside another session that ends its turns."""

import random
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from agent_island.demo.writers import ClaudeSession
from benchmarks.figure import Figure
from benchmarks.latency import TURNS, turn_delay_s
from benchmarks.processes import ISLAND, environment, served
from tests.support.waiting import until

CHILDREN, GRANDCHILDREN = 40, 24
CALLS_A_SECOND = 200  # So each agent's call takes five seconds
LIMIT = 8_000_000  # Starting them spends two million


def measure(scratch: Path) -> Iterator[Figure]:
    variables, home = environment(scratch), scratch / ".claude"
    for key, value in (("tokens_per_hour", str(LIMIT)), ("subagents_per_hour", "0")):
        change = [ISLAND, "config", "set", f"usage_warnings.{key}", value]
        subprocess.run(change, env=variables, check=True, capture_output=True)
    root, other = ClaudeSession(home).prompt().status("busy"), ClaudeSession(home).prompt()
    family = []
    for _ in range(CHILDREN):
        family.append(child := root.spawn().prompt())
        family += [child.spawn(spawnDepth=2).prompt() for _ in range(GRANDCHILDREN)]
    over, passed_at = threading.Event(), []

    def spend() -> None:
        began, spent = time.monotonic(), len(family) * root.new_tokens
        for number in range(10**9):
            if over.wait(began + number / CALLS_A_SECOND - time.monotonic()):
                return
            agent = random.choice(family)
            agent.result(agent.call(command="ls"))
            if (spent := spent + agent.new_tokens) > LIMIT and not passed_at:
                passed_at.append(time.time())

    other.status("busy")
    with served(variables) as app:
        (writer := threading.Thread(target=spend)).start()
        try:
            delays = [turn_delay_s(app, other) for _ in range(TURNS)]
            [warning, *_] = until(lambda: app.named("warning"), 60)
        finally:
            over.set()
            writer.join()
    assert (warning["sessionId"], len(family)) == (root.id, 1_000)
    yield Figure(
        "1,000 agents: from the limit to the warning", warning["at"] - passed_at[0], "s", 3
    )
    p95 = statistics.quantiles(delays, n=20)[-1]
    yield Figure("1,000 agents: another session's alarm, p95", p95, "s", 0.3)
