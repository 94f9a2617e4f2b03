"""`send`, `agents`, `deregister`, `auto-continue` and `audit`."""

import codecs
import sys
import time
from argparse import ArgumentParser, Namespace
from datetime import datetime

from agent_island.cli.arguments import Command, add_json, add_name
from agent_island.cli.link import MAY_HAVE_ARRIVED, ask, caller, full_name
from agent_island.cli.output import emit, say, table
from agent_island.clients.registry import name_of
from agent_island.core import wording
from agent_island.core.errors import IslandError
from agent_island.core.names import SHORT_ID_CHARS
from agent_island.core.session import State
from agent_island.core.wire import Json
from agent_island.ipc.client import NoReplyError

DEFAULT_ROWS = 50
MAX_PIPED_BYTES = 2**17


def declare_send(parser: ArgumentParser) -> None:
    add_name(parser)
    parser.add_argument("text", metavar="TEXT", help="the message, or - to read it from stdin")
    add_json(parser)


def declare_deregister(parser: ArgumentParser) -> None:
    add_name(parser)
    add_json(parser)


def declare_auto_continue(parser: ArgumentParser) -> None:
    add_name(parser)
    parser.add_argument("state", choices=("on", "off"), help="whether a supervisor may nudge it")
    add_json(parser)


def declare_audit(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--limit", type=int, default=DEFAULT_ROWS, metavar="N", help="how many rows (%(default)s)"
    )
    parser.add_argument("--filter", default="", metavar="WORDS", help="only rows with all of these")
    add_json(parser)


def run_send(args: Namespace) -> None:
    to, message = full_name(args.name), _piped() if args.text == "-" else args.text
    try:
        reply = ask("send", to=to, message=message, caller=caller())
    except NoReplyError:
        raise IslandError(MAY_HAVE_ARRIVED) from None
    _print(args, reply, f"{reply['status'].capitalize()}: {reply['reason']}.")


def run_deregister(args: Namespace) -> None:
    reply = ask("deregister", name=full_name(args.name))
    until = "until it restarts or you type in it"
    _print(args, reply, f"No message or nudge reaches {reply['name']} {until}.")


def run_auto_continue(args: Namespace) -> None:
    reply = ask("auto_continue", name=full_name(args.name), on=args.state == "on", caller=caller())
    _print(args, reply, f"Auto-continue is {args.state} for {reply['name']}.")


def run_agents(args: Namespace) -> None:
    reply = ask("agents")
    if args.json or not reply["agents"]:
        _print(args, reply, "No agent is registered. Each open interactive session is one.")
        return
    header = "NAME", "ID", "CLIENT", "LAST SEEN", "PRESENCE", "STATE", "AUTO-CONTINUE", "NUDGES"
    table(
        (*header, "SUB/H", "TOKENS/H", "WARNINGS"),
        [_agent_cells(agent) for agent in reply["agents"]],
    )


def run_audit(args: Namespace) -> None:
    reply = ask("audit", limit=args.limit, filter=args.filter)
    if args.json or not reply["entries"]:
        nothing = "Nothing is recorded yet. Messages, nudges and stops will be."
        _print(args, reply, "No row holds those words." if args.filter else nothing)
        return
    header = "TIME", "ACTION", "FROM", "TO", "STATUS", "BYTES", "REASON"
    table(header, [_entry_cells(entry) for entry in reply["entries"]])


def _piped() -> str:
    """The message on stdin. Of a long one, just enough for the app to refuse it as too long."""
    data = sys.stdin.buffer.read(MAX_PIPED_BYTES) if sys.stdin else b""
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(data, len(data) < MAX_PIPED_BYTES)
    except UnicodeDecodeError:
        raise IslandError("the message on stdin is not UTF-8; save it as that") from None
    return text.replace("\r\n", "\n")


def _print(args: Namespace, reply: Json, line: str) -> None:
    if args.json:
        emit(reply)
    else:
        say(line)


def _agent_cells(agent: Json) -> list[str]:
    last_seen = agent["lastSeen"] and datetime.fromisoformat(agent["lastSeen"]).timestamp()
    return [
        agent["name"],
        agent["sessionId"][:SHORT_ID_CHARS],
        name_of(agent["provider"]),
        wording.age(last_seen, time.time()),
        agent["presence"],
        wording.STATES[State(agent["state"])],
        "on" if agent["autoContinue"] else "off",
        str(agent["nudges"]),
        *(wording.count(agent["usageStats"][key]) for key in ("subagents1h", "tokens1h")),
        ", ".join(dict.fromkeys(one["rule"] for one in agent["usageWarnings"])) or "-",
    ]


def _entry_cells(entry: Json) -> list[str]:
    when = wording.moment(datetime.fromisoformat(entry["time"]).timestamp(), time.time())
    keys = "action", "sender", "recipient", "status", "bytes", "reason"
    return [when, *("-" if entry[key] is None else str(entry[key]) for key in keys)]


COMMANDS = {
    "send": Command(declare_send, run_send),
    "deregister": Command(declare_deregister, run_deregister),
    "auto-continue": Command(declare_auto_continue, run_auto_continue),
    "agents": Command(add_json, run_agents),
    "audit": Command(declare_audit, run_audit),
}
