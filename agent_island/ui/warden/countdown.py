"""The person's chance to keep running the turns that an agent wants to stop."""

import math

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar

from agent_island.core import wording
from agent_island.core.session import Reason
from agent_island.ui.intents import Intents
from agent_island.ui.notice import Notice
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.warden.fleet import first_few
from agent_island.ui.widgets import Label, button
from agent_island.warden.fleet import COUNTDOWN_S, Countdown

TICK_MS = 250


class CountdownWindow(Notice):
    """It takes no keyboard, so that no key meant for another window answers it."""

    def __init__(self, intents: Intents, countdown: Countdown) -> None:
        turns = wording.counted(len(countdown.sessions), "turn")
        super().__init__(f"{countdown.sender.name} wants to stop {turns}", "")
        self._countdown, self._clock = countdown, intents.service.clock
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint)
        self.message.setText(first_few([session.name for session in countdown.sessions]))
        self.left = Label(kind=Type.STRONG, tone=Tone.WARNING)
        self._bar = QProgressBar(textVisible=False, maximum=round(COUNTDOWN_S * 1_000))
        self._bar.setProperty("role", "warning")
        self._bar.setAccessibleName("Time left")
        reason = Label(f"Its reason: {countdown.reason or 'none given'}", tone=Tone.DIM, wrap=True)
        for part in (reason, self.left, self._bar):
            self.body.addWidget(part)
        self._close.setText("Keep running")
        self.buttons.insertWidget(1, button("Stop now", countdown.stop_now, "danger"))
        self.rejected.connect(countdown.keep_running)
        timer = QTimer(self, interval=TICK_MS)
        timer.timeout.connect(self._tick)
        timer.start()
        self._tick()
        ending = start(self._end_with_it())
        self.finished.connect(lambda: ending.cancel())  # noqa: PLW0108 - Qt would pass a result
        intents.chime(Reason.NEEDS_INPUT)

    def _tick(self) -> None:
        left_s = max(self._countdown.ends_at - self._clock.steady(), 0)
        self.left.setText(f"Stopping in {math.ceil(left_s)} s")
        self._bar.setValue(round(left_s * 1_000))

    async def _end_with_it(self) -> None:
        await self._countdown.over.wait()
        self.accept()
