"""OpenCode's rows and its log, through its reader, its display and its totals."""

import json
import sqlite3

from fuzz.homes import check_next_turn, check_shown, check_summed, sessions_in
from fuzz.oracles import LoggedFaults
from fuzz.samples import opencode_rows
from fuzz.values import mutated, words_of

TABLES = "session", "message", "part"


def prepare():
    writer, words, logged = opencode_rows(), words_of("clients/opencode/*.py"), LoggedFaults()
    log = writer.home / "log" / "opencode.log"
    logged_lines, database = log.read_bytes(), sqlite3.connect(writer.path)
    database.execute("PRAGMA synchronous = OFF")
    story = {table: database.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}

    def write(tables):
        with database:
            for table, rows in tables.items():
                database.execute(f"DELETE FROM {table}")
                marks = ", ".join("?" * len(story[table][0]))
                database.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)

    def check(source):
        tables = {table: list(map(list, rows)) for table, rows in story.items()}
        for _ in range(source.ConsumeIntInRange(1, 6)):
            row = source.PickValueInList(tables["message"] + tables["part"])
            row[-1] = json.dumps(mutated(source, json.loads(row[-1]), words))
        write(tables)
        at = source.ConsumeIntInRange(0, len(logged_lines))
        log.write_bytes(logged_lines[:at] + source.ConsumeBytes(4) + logged_lines[at:])

        for session in sessions_in("opencode").values():
            check_shown(session, source.ConsumeIntInRange(3, 12))
        check_summed("opencode")
        check_next_turn("opencode", writer)
        assert not logged.faults, logged.faults[0]

    return check
