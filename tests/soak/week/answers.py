"""Sessions that the person answers from the app, and what each of their clients should get."""

import asyncio
from collections import Counter
from itertools import count

from agent_island.core.answers import Allow, Deny
from tests.soak.week.clock import touch
from tests.support.plugin import RULE, Asker, offer_for
from tests.support.waiting import eventually

EVERY_STEPS, TURNS_A_SESSION = 4, 5
ANSWERS = Allow(), Allow(with_grant=True), Deny("Use the staging server"), None  # None is a reply


class Answered:
    """In one step its session asks, or ends a turn. Once that has rung, the person answers."""

    def __init__(self, service, record, chance, first_step):
        self.service, self._record, self._chance = service, record, chance
        self._first_step, self._turns = first_step, count()
        self._due = []
        self.audited = Counter()  # The rows that the audit should have

    async def play(self, step):
        if step % EVERY_STEPS != self._first_step:
            return
        if (turn := next(self._turns)) % TURNS_A_SESSION == 0:
            await self.open_session()
        answer, words = self._chance.choice(ANSWERS), f"make release-{turn}"
        await (self.ask(words) if answer else self.finish())
        touch(self.writer.home, self.writer.path)
        self._record.leaves(self.writer, "needs_input" if answer else "turn_finished")
        self._due.append((answer, words))

    async def answer(self):
        while self._due:
            answer, words = self._due.pop()
            if answer:
                session, offer = await offer_for(self.service, self.writer)
                assert offer.request.line == words
                await self.check_answer(self.service.give_answer(session, offer, answer), answer)
                self.audited["answer", "allowed" if isinstance(answer, Allow) else "denied"] += 1
            else:
                await self.check_reply(self._reply(words), words)
                self.audited["reply", "delivered"] += 1

    async def _reply(self, words):
        def session():
            return self.service.snapshot.sessions[self.writer.id]

        await eventually(lambda: not self.service.reply_obstacle(session()))
        await self.service.give_reply(session(), words)


class ThroughPlugin(Answered):
    """Claude Code, with the plugin's real hook."""

    writer = None

    async def open_session(self):
        self.close()
        self.writer = Asker(self.service.places)
        self.writer.tokens = 0

    async def ask(self, command):
        self._hook = self.writer.status("busy").prompt().ask("Bash", [RULE], command=command)

    async def finish(self):
        self.writer.status("busy").prompt().finish().status("idle")

    async def check_answer(self, giving, answer):
        _, decision = await asyncio.gather(giving, self.writer.obey(self._hook))
        if isinstance(answer, Deny):
            assert decision == {"behavior": "deny", "message": answer.reason}
        else:
            grant = {"updatedPermissions": [RULE]} if answer.with_grant else {}
            assert decision == {"behavior": "allow", **grant}

    async def check_reply(self, giving, words):
        assert await asyncio.gather(giving, self.writer.take_reply()) == [None, words]

    def close(self):
        if self.writer:
            self.writer.interrupt().status_path.unlink()
            self.writer.close()


class ThroughDaemon(Answered):
    def __init__(self, daemon, *arguments):
        super().__init__(*arguments)
        self._daemon = daemon
        self.open_session, self.ask, self.finish = daemon.open_thread, daemon.ask, daemon.finish

    @property
    def writer(self):
        return self._daemon.thread

    async def check_answer(self, giving, answer):
        if isinstance(answer, Deny):
            await self._check(giving, "cancel", answer.reason)
        else:
            await self._check(giving, "acceptForSession" if answer.with_grant else "accept")

    async def check_reply(self, giving, words):
        await self._check(giving, words)

    async def _check(self, giving, *expected):
        await giving
        assert tuple(self._daemon.heard) == expected
        self._daemon.heard.clear()
