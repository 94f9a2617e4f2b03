"""Reading OpenCode's database, which also holds its credentials.

A connection is read-only, lasts for one look, and is denied every table but the sessions' own. Each
query goes by an index or from the newest row back, so none is long, whatever the size of the file.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from agent_island.core.errors import IslandError
from agent_island.core.fields import LATEST_TIME_S, Record, epoch, text
from agent_island.core.records import MAX_RECORD_BYTES, parse
from agent_island.disk.long_paths import reachable

TABLES = "session", "message", "part"
BUSY_LIMIT_S = 0.2
MAX_PARTS = 1_000  # Of one message
OLD_ROWS = 1_000  # A fork copies messages with their times, so one old row does not end the new
_DATA = f"CASE WHEN length(data) <= {MAX_RECORD_BYTES} THEN CAST(data AS BLOB) END"
# Any column can hold any value, and a row with no usable id or time is passed over. The plus keeps
# SQLite from choosing its index by this range.
_HAS_KEY = (
    "typeof(id) = 'text' AND typeof(time_created) = 'integer'"
    f" AND +time_created BETWEEN 1 AND {LATEST_TIME_S * 1_000 - 1}"
)


class UnreadableError(IslandError):
    """The database cannot be read. The message says why."""


class Row(NamedTuple):
    """A row of the table `session`."""

    session_id: str
    parent_id: str | None
    folder: str | None
    title: str | None
    version: str | None
    permission: str | None
    created_at: float | None
    updated_at: float | None


class Message(NamedTuple):
    key: tuple[int, str]  # Its place in the session: its time in milliseconds, and its id
    number: int  # SQLite's own for its row
    data: Record

    @property
    def at(self) -> float:
        return self.key[0] / 1_000


class Part(NamedTuple):
    updated_at: float
    data: Record  # Empty if it is too large


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def session(self, session_id: str) -> Row | None:
        columns = "id, parent_id, directory, title, version, permission, time_created, time_updated"
        for own_id, *texts, created, updated in self._all(
            f"SELECT {columns} FROM session WHERE id = ?", session_id
        ):
            parent_id, folder, title, version, permission = map(text, texts)
            times = epoch(created, 1_000), epoch(updated, 1_000)
            return Row(own_id, parent_id, folder, title, version, permission, *times)
        return None

    def session_ids(self) -> list[str]:
        return [key for (key,) in self._all("SELECT id FROM session WHERE typeof(id) = 'text'")]

    def extent(self, session_id: str) -> tuple[int, float, float]:
        """How many messages it has, when the last one changed, and the sum of such times."""
        sql = (
            "SELECT count(*), max(time_created), max(time_updated), total(time_updated)"
            f" FROM message WHERE session_id = ? AND {_HAS_KEY}"
        )
        count, created, updated, total = self._all(sql, session_id)[0]
        return count, max(epoch(at, 1_000) or 0.0 for at in (created, updated)), total

    def stored_parts(self, message: Message) -> list[bytes]:
        sql = f"SELECT {_DATA} FROM part WHERE message_id = ? LIMIT ?"
        return [data for (data,) in self._all(sql, message.key[1], MAX_PARTS) if data]

    def children(self, session_id: str, since: float) -> list[tuple[str, float]]:
        sql = (
            "SELECT id, time_created / 1e3 FROM session"
            f" WHERE parent_id = ? AND time_created > ? AND {_HAS_KEY}"
        )
        return self._all(sql, session_id, since * 1_000)

    def written_since(self, since: float, known: str | None) -> tuple[dict[str, float], str | None]:
        """The sessions with a message since then, after the known one; and the newest message."""
        found, newest, old = dict[str, float](), None, 0
        sql = (
            "SELECT id, session_id, time_created / 1e3 FROM message"
            f" WHERE typeof(session_id) = 'text' AND {_HAS_KEY} ORDER BY rowid DESC"
        )
        with closing(self._connection.execute(sql)) as rows:
            for message_id, session_id, at in rows:
                newest, old = newest or message_id, 0 if at >= since else old + 1
                if message_id == known or old > OLD_ROWS:
                    break
                if at >= since:
                    found.setdefault(session_id, at)
        return found, newest

    def messages_from(self, session_id: str, key: tuple[int, str], limit: int) -> list[Message]:
        """The message with this key and the later ones, the oldest first."""
        return self._messages(">=", "ASC", session_id, key, limit)

    def messages_before(
        self, session_id: str, key: tuple[int, str] | None, limit: int
    ) -> list[Message]:
        """The newest first."""
        return self._messages("<", "DESC", session_id, key or (2**62, ""), limit)

    def key_of(self, session_id: str, number: int) -> tuple[int, str] | None:
        sql = (
            "SELECT time_created, id FROM message"
            f" WHERE rowid = ? AND session_id = ? AND {_HAS_KEY}"
        )
        return next(iter(self._all(sql, number, session_id)), None)

    def parts(self, message: Message) -> list[Part]:
        sql = f"SELECT time_updated, {_DATA} FROM part WHERE message_id = ? ORDER BY id LIMIT ?"
        rows = self._all(sql, message.key[1], MAX_PARTS)
        return [Part(epoch(at, 1_000) or message.at, parse(data or b"") or {}) for at, data in rows]

    def _messages(
        self, side: str, order: str, session_id: str, key: tuple[int, str], limit: int
    ) -> list[Message]:
        sql = (
            f"SELECT time_created, id, rowid, {_DATA} FROM message"
            f" WHERE session_id = ? AND (time_created, id) {side} (?, ?) AND {_HAS_KEY}"
            f" ORDER BY time_created {order}, id {order} LIMIT ?"
        )
        # Only a prompt's record grows that large, by the diffs of its turn.
        return [
            Message((at, own_id), number, parse(data) or {} if data else {"role": "user"})
            for at, own_id, number, data in self._connection.execute(sql, (session_id, *key, limit))
        ]

    def _all(self, sql: str, *values: object) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()


def databases_in(home: str, default_home: Path) -> set[str]:
    """Each release channel has its own. Raises OSError."""
    names = (name for name in os.listdir(reachable(home)) if name.startswith("opencode"))
    paths = {os.path.join(home, name) for name in names if name.endswith(".db")}
    if (own := os.environ.get("OPENCODE_DB")) and home == str(default_home):
        paths.update(filter(os.path.isfile, [os.path.join(home, own)]))
    return paths


@contextmanager
def opened(path: str) -> Iterator[Database]:
    """Raises UnreadableError. Nothing else may open that file: to close it drops SQLite's locks."""
    address = Path(path).absolute().as_uri()
    if not address.startswith("file:///"):  # SQLite takes a share's host only as part of the path
        address = address.replace("file://", "file:////", 1)
    address += "?mode=ro"
    try:
        with closing(sqlite3.connect(address, BUSY_LIMIT_S, uri=True)) as connection:
            connection.set_authorizer(_permitted)
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield Database(connection)
    except sqlite3.Error as error:
        is_schema = str(error).startswith("no such")
        raise UnreadableError(
            f"its schema is not one that we know: {error}" if is_schema else str(error)
        ) from error


def _permitted(action: int, table: str | None, *_: object) -> int:
    is_other_table = action == sqlite3.SQLITE_READ and table not in TABLES
    return sqlite3.SQLITE_DENY if is_other_table else sqlite3.SQLITE_OK
