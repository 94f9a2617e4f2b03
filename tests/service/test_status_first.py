"""A client's status can be read before the transcript that leads up to it."""

import time

import pytest

from agent_island.core.verdict import Activity, Status
from agent_island.demo.writers import ClaudeSession, CodexThread
from tests.support.looking import ago
from tests.support.ringing import rang_for
from tests.support.service import started
from tests.support.waiting import eventually


async def test_a_prompt_after_an_answered_question_rings_although_its_status_came_first(places):
    async with started(places) as service:
        session = ClaudeSession(places.claude_home).prompt().status("busy")
        call_id = session.question()
        session.status("waiting", "input needed")
        await eventually(lambda: len(service.events.waits()) == 1)
        service.dismiss()
        first = service.snapshot.sessions[session.id].wait

        session.status("waiting", "permission prompt")
        await eventually(lambda: service.snapshot.sessions[session.id].wait != first)
        session.result(call_id).call(command="make deploy")

        await eventually(lambda: len(service.events.waits()) == 2, 8)


@pytest.mark.parametrize("saw_it_busy", [False, True])
async def test_a_brief_turn_rings_although_its_idle_status_came_first(places, saw_it_busy):
    session = ClaudeSession(places.claude_home, now=ago(60)).prompt().finish().status("idle")
    async with started(places) as service:
        reports = []
        take, service.engine.take = service.engine.take, lambda one: reports.append(take(one))
        began = time.time()
        for word, at in [("busy", began), ("idle", began + 0.1)][not saw_it_busy :]:
            session.now, count = lambda at=at: at, len(reports)
            session.status(word)
            await eventually(lambda count=count: len(reports) > count)
        service.engine.step()

        session.now = lambda: began + 0.05
        await rang_for(service, session.prompt("Once more").finish("Done again."))


async def test_a_brief_turn_rings_although_codexs_daemon_told_of_its_end_first(places):
    thread = CodexThread(places.codex_home, now=ago(60)).prompt().finish()
    async with started(places) as service:
        thread.now = lambda at=time.time(): at
        service.engine.report_status(
            thread.id, "daemon", Status(Activity.IDLE, time.time(), "idle")
        )
        service.engine.step()

        await rang_for(service, thread.prompt("Once more").finish("Done again."))


async def test_a_late_reply_does_not_ring_again_although_the_busy_status_was_never_seen(places):
    session = ClaudeSession(places.claude_home).status("idle")
    async with started(places) as service:
        session.prompt().result(session.call())
        session.now = lambda at=time.time(): at
        late = session.assistant({"type": "text", "text": "All done"}, "end_turn")
        await rang_for(service, session.status("idle"))
        session.append(late)
        await eventually(lambda: service.snapshot.sessions[session.id].wait.text == "All done")

        assert [one.session_id for one in service.snapshot.alarm] == [session.id]
