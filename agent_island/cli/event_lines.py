"""The alarm's events as lines for a person."""

import time

from agent_island.cli.output import say
from agent_island.core import wording
from agent_island.core.previews import one_line
from agent_island.core.session import Reason
from agent_island.core.wire import Json


class EventLines:
    def __init__(self) -> None:
        self._rows: dict[str, Json] = {}

    def print(self, event: Json) -> None:
        if line := self._line(event):
            say(f"{time.strftime('%H:%M:%S')}  {one_line(line)}")

    def _row(self, session_id: str) -> Json:
        """The session's row, or a stand-in if the event that gave it was dropped."""
        return self._rows.get(session_id) or {"name": session_id, "title": None}

    def _line(self, event: Json) -> str | None:
        match event["event"]:
            case "session":
                self._rows[event["session"]["sessionId"]] = event["session"]
            case "session_gone":
                self._rows.pop(event["sessionId"], None)
            case "ready":
                return f"Watching. Sessions known so far: {len(self._rows)}"
            case "waiting":
                row = self._row(event["sessionId"])
                title = f" ({row['title']})" if row["title"] else ""
                text = f": {event['text']}" if event["text"] else ""
                return f"{wording.REASONS[Reason(event['reason'])]}: {row['name']}{title}{text}"
            case "alarm":
                return "Alarm: " + ", ".join(self._row(key)["name"] for key in event["waiting"])
            case "warning":
                who = f"{self._row(event['sessionId'])['name']}: " if event["sessionId"] else ""
                return f"Warning: {who}{event['text']}"
            case "cleared":
                return "Alarm cleared"
            case "stop_requested":
                return (
                    f"{event['sender']} will stop {', '.join(event['agents'])} in"
                    f" {event['seconds']} s ({event['reason'] or 'no reason given'})."
                    " To keep them running: agent-island dismiss"
                )
        return None
