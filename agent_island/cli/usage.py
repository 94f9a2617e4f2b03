"""`usage`."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import closing
from itertools import islice

from agent_island.cli.arguments import Command, add_json, duration
from agent_island.cli.link import all_transcripts
from agent_island.cli.output import ProgressLine, emit, say, table
from agent_island.core import wording
from agent_island.core.durations import DAY_S
from agent_island.core.previews import shorten
from agent_island.history.amounts import ESTIMATE, Amounts, unpriced_text
from agent_island.history.ledger import accounts
from agent_island.history.shelves import Shelves
from agent_island.history.totals import KEYS, Totals, total, totals
from agent_island.store.places import Places

MAX_PRINTED_SESSIONS = 30
MAX_TITLE_CHARS = 50


def declare_usage(parser: ArgumentParser) -> None:
    parser.add_argument("--by", choices=KEYS, default="day", help="what each row is (day)")
    parser.add_argument(
        "--since", type=duration, default=30 * DAY_S, metavar="TIME", help="how far back (30d)"
    )
    add_json(parser)


def run_usage(args: Namespace) -> None:
    places = Places.from_environment()
    with all_transcripts(places) as shelves:
        with closing(ProgressLine("Adding up")) as progress:
            found = accounts(places, shelves, time.time() - args.since, progress.show)
        rows, whole = totals(found, args.by), total(found)
        if args.json:
            listed = [{"key": key, **amounts.as_json()} for key, amounts in rows.items()]
            emit({"rows": listed, "total": whole.as_json()})
        elif rows:
            _print(args.by, rows, whole, shelves)
            _print_footnote(whole, totals(found, "model") if whole.unpriced else {})
        else:
            say(f"No call of a model is recorded in the last {wording.duration(args.since)}.")


def _print(by: str, rows: Totals, whole: Amounts, shelves: Shelves) -> None:
    header = [by.upper(), "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"]
    if by != "session":
        lines = [[key or wording.UNKNOWN, *_cells(amounts)] for key, amounts in rows.items()]
        table(header, [*lines, ["Total", *_cells(whole)]])
        return
    shown = {str(key): one for key, one in islice(rows.items(), MAX_PRINTED_SESSIONS)}
    sessions, lines = shelves.sessions_called(shown), []
    for key, amounts in shown.items():
        name, title = (sessions[key].name, sessions[key].title) if key in sessions else (key, None)
        lines.append([name, *_cells(amounts), shorten(title or wording.UNKNOWN, MAX_TITLE_CHARS)])
    if more := len(rows) - len(shown):
        lines.append([f"and {more:,} more", *[""] * len(header)])
    table([*header, "TITLE"], [*lines, ["Total", *_cells(whole), ""]])


def _cells(amounts: Amounts) -> list[str]:
    return [*(wording.count(int(tokens)) for tokens in amounts[:4]), amounts.cost_text]


def _print_footnote(whole: Amounts, models: Totals) -> None:
    say(f"\nThe cost is {ESTIMATE}.")
    if unpriced := [model for model, one in models.items() if one.unpriced]:
        say(unpriced_text(whole.unpriced, unpriced))
    if any(unpriced):
        say("The settings under `prices` give a model one.")


COMMANDS = {"usage": Command(declare_usage, run_usage)}
