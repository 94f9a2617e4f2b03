"""`ls`."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace

from agent_island.cli.arguments import Command, add_json, duration
from agent_island.cli.link import ask_if_answering, look
from agent_island.cli.output import emit, say, table
from agent_island.core import wording
from agent_island.core.durations import DAY_S
from agent_island.core.fields import moment
from agent_island.core.previews import shorten
from agent_island.core.roster import listed, warned_runs
from agent_island.core.session import Rule, Session, State, Tier
from agent_island.core.wire import Json, row
from agent_island.core.wording import UNKNOWN
from agent_island.workflows.sessions import has_runs_on_disk

MAX_TITLE_CHARS = 60
MAX_CELL_CHARS = 2_000
MAX_NAMES_CHARS = 120


def declare_ls(parser: ArgumentParser) -> None:
    parser.add_argument("--wide", action="store_true", help="add usage, progress and warnings")
    parser.add_argument("--all", action="store_true", help="add subagents and automation")
    parser.add_argument(
        "--since", type=duration, default=DAY_S, metavar="TIME", help="how far back to look (24h)"
    )
    add_json(parser)


def run_ls(args: Namespace) -> None:
    rows, runs = _rows(args.since, args.all)
    if args.json:
        emit({"sessions": rows})
    elif rows:
        _print(rows, wide=args.wide, tiers=args.all)
    else:
        span = "24 h" if args.since == DAY_S else wording.duration(args.since)
        say(f"No sessions in the last {span}. They appear once a coding agent is started.")
    if runs and not (args.json or args.all):
        names = shorten(", ".join(runs), MAX_NAMES_CHARS)
        say(f"Automation with a warning: {names}. See `agent-island ls --all --wide`.")


def _rows(since_s: float, all_tiers: bool) -> tuple[list[Json], list[str]]:
    """The rows, and the names of the automated runs that have a warning."""
    reply = ask_if_answering(
        "sessions", "this list is read from the files", sinceSeconds=since_s, all=all_tiers
    )
    rows: list[Json] = reply["sessions"] if reply else []
    if reply and since_s <= DAY_S:
        return rows, reply.get("warnedRuns", [])
    # The app follows only the last day, so anything older is read here.
    known, now = {one["sessionId"] for one in rows}, time.time()
    found = listed(sessions := look(since_s), now - since_s, all_tiers=all_tiers)
    rows += [row(_with_progress(one, now)) for one in found if one.session_id not in known]
    return rows, [one.name for one in warned_runs(sessions)]


def _with_progress(session: Session, now: float) -> Session:
    if session.live is False or not has_runs_on_disk(session):
        return session
    from agent_island.workflows.follower import progress_of

    return replace(session, progress=progress_of(session, now))


def _print(rows: list[Json], *, wide: bool, tiers: bool) -> None:
    now = time.time()
    warned = any(one["usageWarnings"] for one in rows)
    columns: list[tuple[str, bool, Callable[[Json], str]]] = [
        ("NAME", True, lambda one: one["name"]),
        ("STATE", True, _state),
        ("WARN", warned, lambda one: "warn" if one["usageWarnings"] else ""),
        ("CLIENT", True, lambda one: one["provider"]),
        ("TIER", tiers, lambda one: one["tier"]),
        ("AGE", True, lambda one: wording.age(moment(one["updatedAt"]), now)),
        ("CONTEXT", wide, lambda one: wording.count(one["usageStats"]["contextTokens"])),
        ("SUB/H", wide, lambda one: wording.count(one["usageStats"]["subagents1h"])),
        ("TOKENS/H", wide, lambda one: wording.count(one["usageStats"].get("tokens1h"))),
        ("CAP", wide, lambda one: one["usageStats"]["autocompact"].replace("unknown", UNKNOWN)),
        ("WORKFLOW", wide and any(one["progress"] for one in rows), _progress),
        ("TITLE", True, lambda one: shorten(one["title"] or UNKNOWN, MAX_TITLE_CHARS)),
        ("REASONS", wide and warned, lambda one: "; ".join(map(_reason, one["usageWarnings"]))),
    ]
    shown = [(name, cell) for name, wanted, cell in columns if wanted]
    table(
        [name for name, _ in shown],
        [[cell(one) for _, cell in shown] for one in rows],
        MAX_CELL_CHARS,
    )


def _state(one: Json) -> str:
    facts = one["live"], one["stalled"], one["reachable"]
    return wording.state_words(State(one["state"]), Tier(one["tier"]), *facts)


def _progress(one: Json) -> str:
    progress = one["progress"]
    return wording.progress_text((progress["done"], progress["agents"])) if progress else ""


def _reason(warning: Json) -> str:
    value, action = warning["value"], warning["action"]
    brief = {
        Rule.NO_AUTOCOMPACT_CAP: "no cap",
        Rule.CONTEXT_TOKENS: f"ctx {wording.count(value)}",
        Rule.SUBAGENTS_PER_HOUR: f"{wording.count(value)} sub/h",
        Rule.TOKENS_PER_HOUR: f"{wording.count(value)} tokens/h",
    }[warning["rule"]]
    unavailable = "" if action["available"] else f" (not now: {action['reason']})"
    return f"{brief}: {action['command']}{unavailable}"


COMMANDS = {
    "ls": Command(declare_ls, run_ls),
}
