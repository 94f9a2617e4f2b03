"""The Internet tab: a push to the phone, and nothing else."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QLineEdit

from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.push.sending import EXAMPLE
from agent_island.service.service import Service
from agent_island.store.secrets import KEPT_IN
from agent_island.ui.intents import Intents
from agent_island.ui.lifetime import when_destroyed
from agent_island.ui.settings.form import Form
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.warden.page import WardenTab
from agent_island.ui.widgets import Label, button, column, row, scrolling
from agent_island.ui.words import sentence

NO_PUSH = "No push is set up, so nothing is sent to the internet."
ADDRESS_HINT = (
    "An apprise address: ntfy, Pushover, Telegram, Slack and many more."
    " It is kept as a secret, and never shown again."
)


class InternetTab(WardenTab):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._pusher, self._busy = service.pusher, False
        self.state = Label(kind=Type.STRONG, wrap=True)
        self.address = QLineEdit()
        self.address.setEchoMode(QLineEdit.EchoMode.Password)
        self.address.setAccessibleName("Push address")
        self.address.textChanged.connect(self._show_state)
        self.address.returnPressed.connect(self._save)
        self.outcome = Label(kind=Type.SMALL, wrap=True)
        self.outcome.hide()
        self._saver = button("Save", self._save, "primary")
        self._test = button("Send test", lambda: self._do(self._pusher.test, "Sent."))
        self._clear = button("Remove", lambda: self._do(self._pusher.clear), "danger")
        form = self.form = Form(Intents(service))
        form.lines.addWidget(self.state)
        entry = row(self.address, self._saver, self._test, self._clear)
        form.add("Push to your phone", ADDRESS_HINT, below=column(entry, self.outcome))
        form.add(
            "Push after",
            "How long an alarm may go unanswered.",
            form.number("push.after_seconds", "s", range(1, DAY_S)),
        )
        form.add(
            "Include the preview",
            "The push service can read it. Without it, a push names the session and the reason.",
            form.switch("push.preview"),
        )
        self.setLayout(column(scrolling(form)))
        when_destroyed(self, self._pusher.on_change(lambda _: self.refresh_soon()))

    def refresh(self) -> None:
        self.form.load()
        self._show_state()

    def _show_state(self) -> None:
        keeping, free = self._pusher.keeping, not self._busy
        self.state.setText(
            f"The push is on. Its address is kept in {KEPT_IN[keeping]}." if keeping else NO_PUSH
        )
        self.address.setPlaceholderText("Another address" if keeping else EXAMPLE)
        self._saver.setEnabled(free and bool(self.address.text()))
        self._test.setEnabled(free and bool(keeping))
        self._clear.setEnabled(free and bool(keeping))

    def _save(self) -> None:
        async def save() -> str:
            goes_to = await self._pusher.set_address(self.address.text())
            self.address.setText("")  # Unlike `clear`, it leaves nothing to undo
            return f"Saved. Pushes go to {goes_to}. Send a test to see that it arrives."

        if self._saver.isEnabled():
            self._do(save)

    def _do(self, action: Callable[[], Awaitable[str | None]], done: str = "") -> None:
        async def run() -> None:
            try:
                said = await action()
            except IslandError as error:
                self._say(sentence(str(error)), Tone.ERROR)
            else:
                self._say(said or done, Tone.ACCENT)
            finally:
                self._busy = False
                self._show_state()

        self._busy = True
        self._say("Working…", Tone.DIM)
        self._show_state()
        start(run(), self)

    def _say(self, text: str, tone: Tone) -> None:
        self.outcome.setText(text)
        self.outcome.set_tone(tone)
        self.outcome.setVisible(bool(text))
