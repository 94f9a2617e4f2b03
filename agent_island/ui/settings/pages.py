"""The pages of Settings, and the words on them."""

from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QCheckBox

from agent_island.clients.registry import CLIENTS, HOME_VARIABLES
from agent_island.core import wording
from agent_island.core.options import MINUTES_A_DAY, FinishedStyle, Notify, Scheme, Style
from agent_island.core.session import Reason
from agent_island.core.settings import Settings
from agent_island.loop.off_loop import off_loop
from agent_island.ui import words
from agent_island.ui.alarm.screens import ALL, PRIMARY
from agent_island.ui.intents import Intents
from agent_island.ui.settings.answers_row import add_answers_row
from agent_island.ui.settings.form import Form
from agent_island.ui.settings.front_ends import FrontEnds
from agent_island.ui.settings.lists import ListSetting
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import Label, button

SYSTEM_LIMIT_S = 15.0
LOGIN = "the login entry"
STYLES: dict[str, str] = {
    Style.FULL_SCREEN: "Full screen",
    Style.BANNER: "Banner",
    Style.NOTIFICATION: "Notification",
}
FINISHED_STYLES = {FinishedStyle.SAME: "Like the others", **STYLES, FinishedStyle.TRAY: "Tray only"}
NOTIFY: dict[str, str] = {
    Notify.ON: "Unless I want quiet",
    Notify.ALWAYS: "Always",
    Notify.OFF: "Never",
}
SCHEMES: dict[str, str] = {
    Scheme.SYSTEM: "As the system",
    Scheme.LIGHT: "Light",
    Scheme.DARK: "Dark",
}


def alarm_page(intents: Intents) -> Form:
    def screens() -> dict[str, str]:
        chosen = intents.snapshot.settings.screens
        named = {s.name(): s.model() or s.name() for s in QGuiApplication.screens() if s.name()}
        offered = {ALL: "Every screen", PRIMARY: "The main screen", **named}
        return offered if chosen in offered else {**offered, chosen: f"{chosen} (unplugged)"}

    form = Form(intents)
    form.add(
        "Style",
        "Full screen waits as a banner while you type.",
        button("Test alarm", intents.test_alarm_wanted.emit),
        form.choice("alarm.style", lambda: STYLES),
    )
    add_answers_row(form)
    add_finished_style(form)
    form.add(
        "Keep short turns quiet",
        "A turn that finishes sooner than this only marks the tray.",
        *form.rule("alarm.min_turn_seconds", "s", range(0, 86_400, 10)),
    )
    form.add("Screens", "", form.choice("alarm.screens", screens))
    volume, percent = form.percent("alarm.volume")
    volume.setAccessibleName("Volume")
    volume.valueChanged.connect(lambda: intents.chime(Reason.TURN_FINISHED))
    form.on_load(lambda settings: volume.setEnabled(settings.sound))
    form.add("Sound", "", form.switch("alarm.sound"), volume, percent)
    form.add(
        "Remind me",
        "Ring again while something still waits.",
        *form.rule("alarm.remind_minutes", "min", range(0, MINUTES_A_DAY, 5)),
    )
    form.add(
        "Alarm on subagent threads",
        "Their requests for approval ring either way.",
        form.switch("alarm.subagents"),
    )
    form.add(
        "Alarm on a stalled session",
        "One that is at work and has written nothing for five minutes rings as an error.",
        form.switch("alarm.stalled"),
    )
    return form


def add_finished_style(form: Form) -> None:
    form.add(
        "Finished turns",
        "They can be quieter than questions, approvals and errors.",
        form.choice("alarm.finished_style", lambda: FINISHED_STYLES),
    )


def quiet_page(intents: Intents) -> Form:
    def session(item: str) -> str:
        known = intents.snapshot.sessions.get(item)
        return wording.dotted(known.title, known.name) if known else item

    form = Form(intents)
    held = "What still waits rings when they end."
    form.add("Quiet hours", held, *form.hours("alarm.quiet_hours"))
    form.add(
        "Obey Do Not Disturb",
        "Also presentations, where the system tells of them.",
        form.switch("alarm.obey_do_not_disturb"),
    )
    folders = ListSetting(form, "alarm.muted_folders", words.short_path)
    form.add(
        "Muted folders",
        "Sessions in them mark the tray, and never ring.",
        button("Add folder…", folders.choose_folder),
        below=folders,
    )
    how = "To add one, right-click a session in the Sessions window."
    form.add("Muted sessions", how, below=ListSetting(form, "alarm.muted_sessions", session))
    how = "To add one, right-click any of that machine's sessions, and mute that peer or remote."
    form.add("Muted machines", how, below=ListSetting(form, "alarm.muted_peers"))
    return form


def warnings_page(intents: Intents) -> Form:
    form = Form(intents)
    form.add(
        "Context above",
        "It marks the session and the tray.",
        *form.rule("usage_warnings.context_tokens", "tokens", range(0, 10**9, 50_000)),
    )
    form.add(
        "Subagents above",
        "At any depth, in the last 60 minutes. A workflow's own agents are left out.",
        *form.rule("usage_warnings.subagents_per_hour", "an hour", range(0, 10**6, 5)),
    )
    form.add(
        "New tokens above",
        "Of a session with all its agents, in the last 60 minutes.",
        *form.rule("usage_warnings.tokens_per_hour", "an hour", range(0, 2 * 10**9, 500_000)),
    )
    form.add(
        "Quota above",
        "Of a client's 5-hour or weekly limit, while something works.",
        *form.rule("usage_warnings.quota_percent", "%", range(0, 100, 5)),
    )
    form.add(
        "Tell me",
        "A banner, and then a push, for the hourly limits and the quota.",
        form.choice("usage_warnings.notify", lambda: NOTIFY),
    )
    form.add(
        "No cap on the context",
        "A Claude Code session that will not compact by itself.",
        form.switch("usage_warnings.autocompact_cap"),
    )
    return form


def watching_page(intents: Intents) -> Form:
    form, lists, rows, offered = Form(intents), {}, {}, set[str]()
    form.add(
        "Apps that a person types in",
        "Apps built on a client's SDK count as automation, and never ring. Tick those that you"
        " use by hand. Each is listed here once it has run a session.",
        below=FrontEnds(form),
    )
    form.add(
        "Use file events",
        "Switch this off for folders on a network drive, which are then only polled.",
        form.switch("watch.file_events"),
    )
    for client in CLIENTS.values():
        homes = lists[client.id] = ListSetting(form, client.extra_homes.key, words.short_path)
        rows[client.id] = form.add(
            f"More {client.name} homes",
            f"{words.short_path(str(client.default_home()))} is always watched.",
            button("Add folder…", homes.choose_folder),
            below=homes,
        )

    def show_those_in_use(settings: Settings) -> None:
        named = {key for key, client in CLIENTS.items() if settings.value_of(client.extra_homes)}
        in_use = intents.service.installed_clients() | named | offered
        for client_id, its_row in rows.items():
            its_row.setVisible(client_id in in_use or not in_use)

    async def offer_homes() -> None:
        for client_id, found in (await intents.service.suggested_homes()).items():
            lists[client_id].offer(found)
            offered.update([client_id] if found else [])
        show_those_in_use(intents.snapshot.settings)

    form.on_load(show_those_in_use)
    start(offer_homes(), form)
    return form


def general_page(intents: Intents) -> Form:
    form, config = Form(intents), intents.service.config_file
    add_login_switch(form)
    form.add("Appearance", "", form.choice("appearance.theme", lambda: SCHEMES))
    form.add(
        "LAN discovery",
        "Find Agent Island on your other machines. Nothing is shared until you pair them.",
        form.switch("network.lan_discovery"),
    )
    form.add("Port for peers", "", form.number("network.port", "", range(1_024, 65_535)))
    form.add(
        "Push to your phone",
        "For an alarm that goes unanswered. It is set up in the Warden, as peers are.",
        button("Set up…", intents.push_wanted.emit),
    )
    form.add(
        "Settings file",
        words.short_path(str(config)),
        button("Show folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(config.parent))),
    )
    return form


def add_login_switch(form: Form, hint: str = "") -> None:
    """The system keeps this one, not the settings file."""
    box, desktop = QCheckBox(), form.intents.service.desktop
    note = Label("", Type.SMALL, Tone.WARNING, wrap=True)
    note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    form.add("Start at login", hint, box, below=note)
    note.hide()

    async def settle(wanted: bool | None = None) -> None:
        try:
            if wanted is not None:
                await off_loop(
                    LOGIN,
                    partial(desktop.set_start_at_login, wanted, HOME_VARIABLES),
                    SYSTEM_LIMIT_S,
                )
        finally:
            box.setChecked(await off_loop(LOGIN, desktop.starts_at_login, SYSTEM_LIMIT_S))
        check = await off_loop(LOGIN, partial(desktop.login_check, HOME_VARIABLES), SYSTEM_LIMIT_S)
        note.setText(words.quoted(f"It is {check.detail}. {check.remedy or ''}"))
        note.setVisible(check.ok is False)

    box.clicked.connect(lambda: start(settle(box.isChecked()), form))
    start(settle(), form)
