"""What the Warden stores. The fields of each value are the columns of its table, in order."""

from typing import NamedTuple

from agent_island.store.database import Database
from agent_island.store.schema import Schema, Statement

FILE_NAME = "warden.db"
MAX_AUDIT_ROWS = 10_000

_LETTER = """key TEXT PRIMARY KEY NOT NULL, place INTEGER NOT NULL, session_id TEXT NOT NULL,
    recipient TEXT NOT NULL, sender TEXT NOT NULL, text TEXT NOT NULL, size INTEGER NOT NULL,
    sent_at REAL NOT NULL, mark INTEGER"""
_ENTRY = """number INTEGER PRIMARY KEY, at REAL NOT NULL CHECK (at BETWEEN 0 AND 3e10),
    action TEXT NOT NULL, sender TEXT, recipient TEXT, status TEXT NOT NULL, size INTEGER,
    reason TEXT"""
SCHEMA = Schema(
    2,
    {
        "standings": """session_id TEXT PRIMARY KEY NOT NULL, auto_continue INTEGER NOT NULL,
            deregistered_after REAL, run TEXT, nudges INTEGER NOT NULL, nudged_at REAL NOT NULL""",
        "letters": _LETTER,
        "queued": f"{_LETTER}, run TEXT",
        "audit": _ENTRY,
        "attempts": _ENTRY,  # What the audit is to say if the app ends before it knows better
    },
    added_in={"queued": 2, "attempts": 2},
)


class Standing(NamedTuple):
    """The person's choices for one agent, and its count of nudges."""

    session_id: str
    auto_continue: bool = False
    deregistered_after: float | None = None  # A prompt typed later than this registers it again
    run: str | None = None  # The process to which the deregistration and the nudges apply
    nudges: int = 0
    nudged_at: float = 0.0


class Letter(NamedTuple):
    """A message on its way to an agent."""

    key: str
    place: int  # In the order of holding
    session_id: str
    recipient: str
    sender: str
    text: str  # With the line that names its sender
    size: int  # In bytes, without that line
    sent_at: float
    mark: int | None = None  # The transcript's size, once a delivery has begun


class Queued(NamedTuple):
    """A message that a client has taken, and that its transcript does not show yet."""

    letter: Letter
    run: str | None  # The process that took it


class AuditEntry(NamedTuple):
    number: int | None  # It grows with each row
    at: float
    action: str
    sender: str | None
    recipient: str | None
    status: str
    size: int | None
    reason: str | None


def save_standing(standing: Standing) -> Statement:
    return "REPLACE INTO standings VALUES (?,?,?,?,?,?)", standing


def drop_standing(session_id: str) -> Statement:
    return "DELETE FROM standings WHERE session_id = ?", [session_id]


def save_letter(letter: Letter) -> Statement:
    return "REPLACE INTO letters VALUES (?,?,?,?,?,?,?,?,?)", letter


def drop_letter(letter: Letter) -> Statement:
    return "DELETE FROM letters WHERE key = ?", [letter.key]


def save_queued(queued: Queued) -> Statement:
    return "REPLACE INTO queued VALUES (?,?,?,?,?,?,?,?,?,?)", [*queued.letter, queued.run]


def drop_queued(letter: Letter) -> Statement:
    return "DELETE FROM queued WHERE key = ?", [letter.key]


def save_attempt(entry: AuditEntry) -> Statement:
    return "REPLACE INTO attempts VALUES (?,?,?,?,?,?,?,?)", entry


def drop_attempt(entry: AuditEntry) -> Statement:
    return "DELETE FROM attempts WHERE number = ?", [entry.number]


def add_entry(entry: AuditEntry) -> list[Statement]:
    return [
        ("INSERT INTO audit VALUES (?,?,?,?,?,?,?,?)", entry),
        ("DELETE FROM audit WHERE number <= last_insert_rowid() - ?", [MAX_AUDIT_ROWS]),
    ]


async def standings(database: Database) -> list[Standing]:
    """The one that was changed longest ago first."""
    return [Standing(*row) for row in await database.read("SELECT * FROM standings ORDER BY rowid")]


async def letters(database: Database) -> list[Letter]:
    return [Letter(*row) for row in await database.read("SELECT * FROM letters ORDER BY place")]


async def queued(database: Database) -> list[Queued]:
    rows = await database.read("SELECT * FROM queued ORDER BY rowid")
    return [Queued(Letter(*letter), run) for *letter, run in rows]


async def attempts(database: Database) -> list[AuditEntry]:
    return [
        AuditEntry(*row) for row in await database.read("SELECT * FROM attempts ORDER BY number")
    ]


async def entries(
    database: Database, limit: int, words: list[str], actions: tuple[str, ...], before: int | None
) -> list[AuditEntry]:
    """The newest rows that hold every word."""
    shown = "printf('%s %s %s %s %s', action, sender, recipient, status, reason)"
    tests = ["(? IS NULL OR number < ?)", *(f"instr(casefold({shown}), ?)" for _ in words)]
    if actions:
        tests.append(f"action IN ({','.join('?' * len(actions))})")
    query = f"SELECT * FROM audit WHERE {' AND '.join(tests)} ORDER BY number DESC LIMIT ?"
    rows = await database.read(query, before, before, *map(str.casefold, words), *actions, limit)
    return [AuditEntry(*row) for row in rows]
