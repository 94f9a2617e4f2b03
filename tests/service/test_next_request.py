"""Claude Code's status can be read before the transcript that leads up to it."""

from agent_island.demo.writers import ClaudeSession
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
