"""A page of controls, each tied to one setting in both directions."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTime
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QSpinBox, QTimeEdit, QWidget

from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.core.options import RULE_OFF, quiet_minutes
from agent_island.core.settings import Settings
from agent_island.ui.intents import Intents
from agent_island.ui.theme import GRID, MARK_SIZE, Tone, Type
from agent_island.ui.widgets import Item, Label, column, line, row

CONTROL_WIDTH = 46 * GRID
PERCENT_WIDTH = 10 * GRID
USUAL_QUIET_MINUTES = 22 * 60, 7 * 60


class Form(QWidget):
    def __init__(self, intents: Intents, margin: int | tuple[int, int] = (6, 5)) -> None:
        super().__init__()
        self.intents = intents
        self.controls: dict[str, QWidget] = {}
        self._loaders: list[Callable[[Settings], object]] = []
        self.lines = column(gap=3)
        self.setLayout(column(self.lines, None, margin=margin))

    def load(self) -> None:
        blockers = [QSignalBlocker(control) for control in self.findChildren(QWidget)]
        for loader in self._loaders:
            loader(self.intents.snapshot.settings)
        for blocker in blockers:
            blocker.unblock()

    def on_load(self, loader: Callable[[Settings], object]) -> None:
        self._loaders.append(loader)

    def add(self, name: str, hint: str, *controls: QWidget, below: Item = 0) -> QWidget:
        """Returns the whole row, which can be hidden."""
        texts = column(Label(name, wrap=True), gap=0)
        if hint:
            texts.addWidget(Label(hint, Type.SMALL, Tone.DIM, wrap=True))
        for control in controls:
            if isinstance(control, Label):
                continue
            control.setAccessibleName(control.accessibleName() or name)
            control.setAccessibleDescription(hint)
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.installEventFilter(self)
            if isinstance(control, QCheckBox):
                control.setFixedWidth(MARK_SIZE)
        entry = row(texts, 4, *controls)
        entry.setStretchFactor(texts, 1)
        parts = [line()] if self.lines.count() else []
        whole = QWidget()
        whole.setLayout(layout := column(*parts, column(entry, below) if below else entry))
        layout.setSpacing(self.lines.spacing())
        self.lines.addWidget(whole)
        return whole

    def switch(self, key: str) -> QCheckBox:
        box = self.controls[key] = QCheckBox()
        box.toggled.connect(lambda on: self._change(key, on))
        self.on_load(lambda settings: box.setChecked(settings.get(key)))
        return box

    def choice(self, key: str, choices: Callable[[], Mapping[str, str]]) -> QComboBox:
        box = self.controls[key] = QComboBox()
        box.setFixedWidth(CONTROL_WIDTH)
        box.currentIndexChanged.connect(lambda: self._change(key, box.currentData()))

        def load(settings: Settings) -> None:
            offered = choices()
            if list(offered.values()) != [box.itemText(n) for n in range(box.count())]:
                box.clear()
                for value, text in offered.items():
                    box.addItem(text, str(value))
            box.setCurrentIndex(list(offered).index(settings.get(key)))

        self.on_load(load)
        return box

    def number(self, key: str, unit: str, span: range, off: str = "") -> QSpinBox:
        """`off` is the word for the lowest value."""
        box = self.controls[key] = QSpinBox(suffix=f" {unit}".rstrip())
        box.setSpecialValueText(off)
        box.setRange(span.start, span.stop)
        box.setSingleStep(span.step)
        box.setGroupSeparatorShown(bool(unit))
        box.setKeyboardTracking(False)
        box.setFixedWidth(CONTROL_WIDTH)
        box.valueChanged.connect(lambda value: self._change(key, value))

        def load(settings: Settings) -> None:
            if (value := min(settings.get(key), span.stop)) != box.value():
                box.setValue(value)

        self.on_load(load)
        return box

    def rule(self, key: str, unit: str, span: range) -> tuple[QCheckBox, QSpinBox]:
        """A number, and a switch that turns its rule off, or back on at the default."""
        box, switch = self.number(key, unit, span, "Off"), QCheckBox()
        default = DEFAULT_SETTINGS.option(key).default or span.step
        switch.toggled.connect(lambda on: self._change(key, default if on else RULE_OFF))
        self.on_load(lambda settings: switch.setChecked(settings.get(key) != RULE_OFF))
        self.on_load(lambda settings: box.setEnabled(settings.get(key) != RULE_OFF))
        return switch, box

    def percent(self, key: str) -> tuple[QSlider, Label]:
        slider = self.controls[key] = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(0, 100)
        slider.setSingleStep(5)
        slider.setTracking(False)
        slider.setFixedWidth(CONTROL_WIDTH - 2 * GRID - PERCENT_WIDTH)
        value = Label(tone=Tone.DIM)
        value.setFixedWidth(PERCENT_WIDTH)
        value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        slider.sliderMoved.connect(lambda percent: value.setText(f"{percent}%"))
        self.on_load(lambda settings: value.setText(f"{settings.get(key)}%"))
        slider.valueChanged.connect(lambda percent: self._change(key, percent))
        self.on_load(lambda settings: slider.setValue(settings.get(key)))
        return slider, value

    def hours(self, key: str) -> tuple[QWidget, ...]:
        edits = QTimeEdit(), QTimeEdit()
        switch = self.controls[key] = QCheckBox()

        def save() -> None:
            span = "-".join(f"{e.time().hour():02}:{e.time().minute():02}" for e in edits)
            self._change(key, span if switch.isChecked() else "")

        def load(settings: Settings) -> None:
            span = quiet_minutes(settings.get(key))
            switch.setChecked(span is not None)
            for number, edit in enumerate(edits):
                edit.setEnabled(span is not None)
                if span and edit.time() != _time(span[number]):
                    edit.setTime(_time(span[number]))

        for edit, name, minute in zip(edits, ("From", "To"), USUAL_QUIET_MINUTES, strict=True):
            edit.setDisplayFormat("HH:mm")
            edit.setTime(_time(minute))
            edit.setAccessibleName(name)
            edit.setKeyboardTracking(False)
            edit.setFixedWidth(CONTROL_WIDTH // 2 - 4 * GRID)
            edit.timeChanged.connect(save)
        switch.toggled.connect(save)
        self.on_load(load)
        start, end = (Label(word, tone=Tone.DIM, whole=True) for word in ("from", "to"))
        return switch, start, edits[0], end, edits[1]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the page must not change the control that passes under the pointer."""
        if passing := event.type() == QEvent.Type.Wheel and not watched.property("focus"):
            event.ignore()
        return passing

    def _change(self, key: str, value: object) -> None:
        if not self.intents.change(key, value, self):
            self.load()


def _time(minute: int) -> QTime:
    return QTime(*divmod(minute, 60))
