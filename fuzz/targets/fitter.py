"""A fitted reply is within its budget, and keeps its session's id."""

from agent_island.core import reply_size
from fuzz.values import value, words_of


def prepare():
    words = words_of("core/reply_size.py", "core/page.py", "core/wire.py")

    def text(source):
        return source.ConsumeUnicode(4) * source.ConsumeIntInRange(0, 900)

    def record(source, seq):
        return {"seq": seq, "kind": text(source), "time": None, "text": text(source)}

    def check(source):
        session = {
            "sessionId": "id",
            "name": text(source),
            "title": text(source),
            "cwd": text(source),
        }
        events = [record(source, seq) for seq in range(source.ConsumeIntInRange(0, 6))]
        page = {
            "session": session,
            "events": events,
            "turnOpener": record(source, 0),
            "before": None,
        }
        other = {"event": "x", "more": value(source, words), "rows": [session] * 3}
        budget = source.ConsumeIntInRange(2_000, 20_000)
        for reply in (page, other):
            assert len(reply_size.serialise(reply_size.fit(reply, budget))) <= budget
        assert reply_size.fit(page, budget)["session"]["sessionId"] == "id"

    return check
