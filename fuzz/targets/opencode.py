"""OpenCode's rows and its log, through its reader, its display and its totals."""

import json
import sqlite3
from itertools import chain

from agent_island.clients.opencode import display, reader
from agent_island.core.fields import table
from agent_island.core.session import Origin
from fuzz.homes import check_next_turn, check_passages, check_shown, check_summed, sessions_in
from fuzz.oracles import LoggedFaults
from fuzz.samples import opencode_rows
from fuzz.values import UNSAFE, extremes, misshapen, mutated, words_of

TABLES = "session", "message", "part"
# SQLite lets any column hold any of these.
CELLS = [None, 0, -1, 2**63 - 1, 1e308, 0.5, "", "text", UNSAFE[:40], b"\xff\x00", "[]", "{"]
SINGLE_MESSAGES = 20  # For each input. They cost far less than a home
# The calls of a session's messages that are over.
CALLS = """
SELECT part.data ->> 'callID' FROM part JOIN message ON message.id = message_id
WHERE message.session_id = ? AND json_valid(message.data) AND json_valid(part.data)
AND message.data ->> 'role' = 'assistant' AND message.data ->> '$.time.completed' IS NOT NULL
AND part.data ->> 'type' = 'tool' AND part.data ->> 'callID' = part.id
"""


def prepare():
    writer, words, logged = opencode_rows(), words_of("clients/opencode/*.py"), LoggedFaults()
    log = writer.home / "log" / "opencode.log"
    logged_lines, database = log.read_bytes(), sqlite3.connect(writer.path)
    database.execute("PRAGMA synchronous = OFF")
    story = {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in TABLES}
    messages = [
        {"message": json.loads(message[-1]), "part": json.loads(part[-1])}
        for message in story["message"]
        for part in story["part"]
        if part[1] == message[0]
    ]
    for message in messages:
        for odd in chain(misshapen(message), extremes(message)):
            _check_message(odd)

    def write(tables):
        with database:
            for name, rows in tables.items():
                database.execute(f"DELETE FROM {name}")
                marks = ", ".join("?" * len(story[name][0]))
                database.executemany(f"REPLACE INTO {name} VALUES ({marks})", rows)

    def check(source):
        for _ in range(SINGLE_MESSAGES):
            _check_message(mutated(source, source.PickValueInList(messages), words))
        tables = {name: list(map(list, rows)) for name, rows in story.items()}
        for _ in range(source.ConsumeIntInRange(1, 6)):
            row = source.PickValueInList(tables["message"] + tables["part"])
            row[-1] = json.dumps(mutated(source, json.loads(row[-1]), words))
        has_odd_cells = not source.ConsumeIntInRange(0, 2)
        for _ in range(source.ConsumeIntInRange(1, 4) * has_odd_cells):
            row = source.PickValueInList(tables[source.PickValueInList(list(TABLES))])
            row[source.ConsumeIntInRange(0, len(row) - 1)] = source.PickValueInList(CELLS)
        write(tables)
        at = source.ConsumeIntInRange(0, len(logged_lines))
        log.write_bytes(logged_lines[:at] + source.ConsumeBytes(4) + logged_lines[at:])

        for key, session in sessions_in("opencode").items():
            shown = check_shown(session, source.ConsumeIntInRange(3, 12)).entries
            calls = {call_id for (call_id,) in database.execute(CALLS, [key]).fetchall()}
            assert has_odd_cells or calls <= {entry.call_id for entry in shown if entry.tool}
        check_summed("opencode")
        if not has_odd_cells:  # They say whose a row is, and what comes last
            check_next_turn("opencode", writer)
        assert not logged.faults, logged.faults[0]

    return check


def _check_message(rows):
    message, parts = table(rows["message"]), [table(rows["part"])]
    reader.prompt_events(parts, Origin.PERSON)
    reader.answer_events("key", message, parts, (), 0)
    for is_final in (False, True):
        check_passages(display.passages(message, parts, is_final=is_final))
