"""One home, followed as the app would follow it, and judged by the real roster."""

import time

from agent_island.clients.registry import CLIENTS, DEFAULT_SETTINGS, REMEDIES, history_of
from agent_island.core.roster import Roster
from agent_island.core.sighting import SourceOptions
from agent_island.demo.writers import stamp
from tests.support.waiting import until


def stamped():
    """Now, as the clients write it. No two records get the same time."""
    time.sleep(0.001)
    return stamp(time.time())


class Followed:
    def __init__(self, client_id):
        """As if it had been watching for a minute."""
        client = CLIENTS[client_id]
        self.home, self._roster = client.default_home(), Roster(DEFAULT_SETTINGS, REMEDIES)
        self.source = client.source(str(self.home), SourceOptions(time.time() - 60))
        self._take(self.source.survey(time.time() - 86_400))

    @property
    def sessions(self):
        self._take(self.source.poll())
        return self._roster.sessions

    def until(self, writer, holds=None, **wanted):
        """The writer's session, once it has those values."""

        def look():
            session = self.sessions.get(writer.id)
            has_all = session and all(getattr(session, key) == wanted[key] for key in wanted)
            return session if has_all and (holds is None or holds(session)) else None

        return until(look, 10)

    def request(self, writer):
        wait = self.until(writer, state="needs_input").wait
        return history_of(self.sessions[wait.asked_by or writer.id]).request(wait.call_id)

    def said(self, writer):
        return [(one.kind, one.text) for one in history_of(self.until(writer)).page().entries]

    def _take(self, report):
        for sighting in report.seen:
            self._roster.see(sighting)
        for session_id in report.lost:
            self._roster.lose(report.home, session_id)
        self._roster.refresh(time.time())
        assert self._roster.failures == []
