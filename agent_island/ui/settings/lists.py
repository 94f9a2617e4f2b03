"""Settings that are lists: what is muted, and the extra homes."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QFileDialog, QLayout, QWidget

from agent_island.core.settings import Settings
from agent_island.ui.settings.form import Form
from agent_island.ui.theme import Tone
from agent_island.ui.widgets import STRETCH, Label, button, column, panel, row

MAX_LIST_ROWS = 50


class RowsCard(QWidget):
    """A card of rows, which is hidden while it has none."""

    def __init__(self, margin: tuple[int, int]) -> None:
        super().__init__()
        self._margin, self._holder = margin, column()
        self._card: QWidget | None = None
        self.setLayout(self._holder)

    def show_rows(self, rows: Sequence[QLayout]) -> None:
        if self._card:
            self._card.hide()
            self._card.deleteLater()
        self._card = panel("card", column(*rows, gap=0, margin=self._margin))
        self._holder.addWidget(self._card)
        self.setVisible(bool(rows))


class ListSetting(RowsCard):
    def __init__(self, form: Form, key: str, describe: Callable[[str], str] = str) -> None:
        super().__init__(margin=(2, 1))
        self._intents, self._key, self._describe = form.intents, key, describe
        self._offers: Sequence[str] = ()
        self._shown: tuple[Sequence[str], Sequence[str]] | None = None
        form.controls[key] = self
        form.on_load(self._load)

    def offer(self, items: Sequence[str]) -> None:
        """Show these too, each with a button that adds it."""
        self._offers = items
        self._load(self._intents.snapshot.settings)

    def choose_folder(self) -> None:
        dialog = QFileDialog(self.window(), "Choose a folder", QDir.homePath())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)
        dialog.fileSelected.connect(lambda path: self._add(QDir.toNativeSeparators(path)))
        dialog.open()

    def _add(self, item: str) -> None:
        self._intents.include(self._key, item, parent=self)

    def _remove(self, item: str) -> None:
        self._intents.exclude(self._key, item, parent=self)

    def _load(self, settings: Settings) -> None:
        items = settings.get(self._key)
        offers = [offer for offer in self._offers if offer not in items]
        if (items, offers) == self._shown:
            return
        self._shown = items, offers
        rows = []
        for group, tone, verb, act in (
            (items[-MAX_LIST_ROWS:], Tone.TEXT, "Remove", self._remove),
            (offers, Tone.DIM, "Add", self._add),
        ):
            for item in group:
                action = button(verb, partial(act, item), "flat")
                action.setAccessibleName(f"{verb} {self._describe(item)}")
                rows.append(row(1, Label(self._describe(item), tone=tone), STRETCH, action))
        if len(items) > MAX_LIST_ROWS:
            rest = f"and {len(items) - MAX_LIST_ROWS} more in the settings file"
            rows.append(row(1, Label(rest, tone=Tone.DIM), margin=(0, 1)))
        self.show_rows(rows)
