"""The demo's sessions. Each scene writes its past at once, then yields seconds to wait."""

import time
from collections.abc import Callable, Generator
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

from agent_island.demo import texts
from agent_island.demo.workflow import StoppedError, play_workflow
from agent_island.demo.writers import ClaudeSession, CodexThread, TranscriptWriter

Scene = Generator[float, None, None]
Writer = ClaudeSession | CodexThread

CHORES = ("pytest -q tests/api", "git diff --stat", "rg -n tenant_id src", "ruff check .")
TABLES = ("invoices", "credits", "taxes", "refunds", "plans", "payouts", "ledgers", "fees", "bids")
CODEX_MODEL = "gpt-5.5"
# The last release whose threads need no lock to count as open. To hold their locks would make the
# demo's own process pass for theirs.
CODEX_VERSION = "0.176.0"
HOUR_S, MINUTE_S = 3_600, 60


class Role(NamedTuple):
    writer: Writer
    scene: Scene


def cast(codex: Path, claude: Path, uncapped_claude: Path) -> list[Role]:
    def on_codex(play: Callable[[CodexThread], Scene], folder: str, branch: str = "main") -> Role:
        cwd = f"/home/user/{folder}"
        thread = CodexThread(codex, cwd, git={"branch": branch}, cli_version=CODEX_VERSION)
        return Role(thread, play(_with_model(thread)))

    def on_claude(
        play: Callable[[ClaudeSession], Scene],
        folder: str,
        branch: str = "main",
        home: Path = claude,
    ) -> Role:
        session = ClaudeSession(home, f"/home/user/{folder}", gitBranch=branch)
        return Role(session, play(session))

    return [
        on_codex(_finishes, "storefront", "checkout-retry"),
        on_claude(_asks, "api-server", "drop-legacy-tokens"),
        on_claude(_runs_away, "billing", "invoices-v2", uncapped_claude),
        on_claude(_runs_a_workflow, "platform"),
        on_codex(_fails, "docs-site"),
        on_codex(_delegates, "mobile"),
        on_claude(_edits, texts.WORKTREE, texts.LONG_BRANCH),
        on_codex(_has_questions, "jobs", "queue"),
        on_claude(_plans, "search"),
        on_claude(_uses_a_server, "uploads"),
    ]


def _with_model(thread: CodexThread) -> CodexThread:
    """Without one, its tokens would have no price."""
    return thread.append(thread.record("turn_context", {"model": CODEX_MODEL}))


def _back(transcript: TranscriptWriter, seconds: float) -> None:
    transcript.now = lambda: time.time() - seconds


def set_status(session: ClaudeSession, status: str, waiting_for: str | None = None) -> None:
    # As if from another machine, so that no process here is ever taken for the session's own.
    session.status(status, waiting_for, pidDomain="linux:demo:pid:[0]")


def _finishes(thread: CodexThread) -> Scene:
    thread.title("Retry failed card payments")
    prompt = "Retry failed card payments up to three times, with a backoff."
    for turn in count():
        thread.prompt("Now cover the time-out case too." if turn else prompt)
        for step, command in enumerate(CHORES):
            call = thread.call(cmd=command)
            yield 2.0
            thread.result(call, "42 passed").usage(61_000 + 4_000 * (step + turn * len(CHORES)))
        thread.finish(texts.RETRY_REPLY)
        yield 4 * MINUTE_S


def _asks(session: ClaudeSession) -> Scene:
    session.tokens = 88_000
    session.prompt("Remove the legacy token table.").title("Remove the legacy token table")
    set_status(session, "busy")
    session.result(session.call(command="rg -l legacy_tokens"), "migrations/0042_tokens.sql")
    yield 20.0
    call = session.call(command=texts.DROP_TABLE, description="Back the table up, and drop it")
    set_status(session, "waiting", "permission prompt")
    yield 2 * MINUTE_S
    set_status(session, "busy")
    session.result(call, "DROP TABLE")
    yield 5.0
    session.question("Should I also remove the cron job that cleaned that table?")
    set_status(session, "waiting", "input needed")


def _runs_away(session: ClaudeSession) -> Scene:
    for turn, table in enumerate(TABLES):
        _back(session, 50 * MINUTE_S - turn * 5 * MINUTE_S)
        session.tokens = 70_000 + turn * 41_000
        session.prompt(f"Migrate the {table} table to the new schema.")
        for part in ("schema", "queries", "fixtures", "reports", "exports"):
            child = session.spawn(f"Check the {part} of {table}")
            child.tokens = 14_000
            child.prompt(f"Check the {part} of {table}.").finish("Nothing else uses them.")
        session.finish(f"The {table} table is migrated, and its tests pass.")
    _back(session, 0)
    session.tokens = 412_000
    session.prompt("Now check every report against the old totals.")
    session.title("Migrate the invoice tables")
    set_status(session, "busy")
    for command in cycle(CHORES):
        call = session.call(command=command)
        yield 25.0
        session.tokens += 700
        session.result(call)


def _runs_a_workflow(session: ClaudeSession) -> Scene:
    session.tokens = 54_000
    session.prompt("Audit every handler for missing permission checks.").title("Audit the handlers")
    set_status(session, "busy")
    run = play_workflow(session.path, time.time)
    first_wait_s = next(run)
    session.finish("The audit is running. I will report back.", pendingWorkflowCount=1)
    try:
        yield first_wait_s
    except StoppedError as stop:
        run.throw(stop)
    yield from run
    session.finish("The audit confirmed two findings. They are written up in AUDIT.md.")
    set_status(session, "idle")


def _fails(thread: CodexThread) -> Scene:
    thread.title("Rewrite the quick start")
    week = {"used_percent": 34.0, "window_minutes": 10_080, "resets_at": time.time() + 70 * HOUR_S}
    hours = {"used_percent": 82.0, "window_minutes": 300, "resets_at": time.time() + 2 * HOUR_S}
    thread.prompt("Rewrite the quick start for the new CLI.")
    thread.usage(37_000, primary=hours, secondary=week)
    yield 2.5 * MINUTE_S
    thread.usage(52_000, primary=hours | {"used_percent": 100.0}, secondary=week)
    thread.fail("You have reached your usage limit.", "usage_limit_exceeded")


def _delegates(thread: CodexThread) -> Scene:
    """Its subagents finish all the time, and never ring."""
    thread.title("Upgrade the build tools")
    thread.prompt("Upgrade the build tools, one module at a time.").usage(126_000)
    for module in cycle(("camera", "maps", "payments", "search", "settings")):
        child = _with_model(thread.spawn(cli_version=CODEX_VERSION))
        child.prompt(f"Upgrade the {module} module.", trigger="agent").usage(9_000)
        try:
            yield 2 * MINUTE_S
        except StoppedError:
            child.interrupt()
            raise
        child.finish(f"The {module} module builds.")


def _edits(session: ClaudeSession) -> Scene:
    _back(session, 9 * MINUTE_S)
    session.prompt(texts.LONG_PROMPT)
    _back(session, 4 * MINUTE_S)
    path = f"{session.cwd}/exports/rows.py"
    session.call("Edit", file_path=path, old_string=texts.OLD_QUERY, new_string=texts.NEW_QUERY)
    set_status(session, "waiting", "permission prompt")
    yield 0.0


def _has_questions(thread: CodexThread) -> Scene:
    thread.title("Design the job queue").prompt("Design a queue for the nightly jobs.").usage(
        31_000
    )
    thread.call("request_user_input", questions=texts.QUESTIONS)
    yield 0.0


def _plans(session: ClaudeSession) -> Scene:
    _back(session, 2 * MINUTE_S)
    session.prompt("把商品搜索迁移到新的索引").call("ExitPlanMode", plan=texts.PLAN)
    set_status(session, "waiting", "permission prompt")
    yield 0.0


def _uses_a_server(session: ClaudeSession) -> Scene:
    _back(session, MINUTE_S)
    session.prompt("file a ticket for the upload bug").title("File the upload bug")
    session.call("mcp__tracker__create_issue", **texts.TICKET)
    set_status(session, "waiting", "permission prompt")
    yield 0.0
