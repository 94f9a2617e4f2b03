import os
import threading

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from agent_island.core.outcome import Outcome
from agent_island.core.session import Ask, State
from agent_island.ui.alarm import keyboard, overlay, presenter
from agent_island.ui.alarm.banner import Banner
from agent_island.ui.alarm.cover import Cover
from tests.support.alarm_windows import CTRL, content, listening_at_once, press, shown, waiting  # noqa: F401
from tests.support.app import (
    EDITOR,
    click,
    find_button,
    in_app,
    notices,
    session,
    texts,
)
from tests.support.waiting import eventually


@in_app
async def test_the_alarm_says_why_and_what_is_asked_with_one_chime(app):
    app.put(session("web", State.NEEDS_INPUT, text="npm ci", ask=Ask.APPROVAL, branch="main"))

    window = await shown(app)

    assert {"Needs your answer", "Web", "main"} <= set(texts(window))
    assert content(window) == "Needs approval: npm ci"
    assert window.geometry() == QGuiApplication.primaryScreen().geometry()
    assert app.desktop.played == [("needs_input", 0.7)]


@in_app
async def test_escape_acknowledges_all_and_gives_the_keyboard_back(app):
    app.put(session("web", State.YOUR_TURN), session("docs", State.ERROR))
    window = await shown(app)
    await eventually(window.isActiveWindow)

    await press(window, Qt.Key.Key_Escape)

    assert not app.alarm.windows
    assert waiting(app) == []
    await eventually(lambda: EDITOR in app.desktop.focused)


@in_app
async def test_enter_opens_the_newest_and_leaves_the_rest_in_the_tray(app):
    app.put(session("web", State.YOUR_TURN), session("docs", State.YOUR_TURN))
    newest = (await eventually(lambda: app.engine.snapshot.alarm))[0].session_id

    await press(await shown(app), Qt.Key.Key_Return)

    assert await eventually(lambda: app.opened) == [newest]
    assert not app.alarm.windows
    assert waiting(app) == list({"web", "docs"} - {newest})
    assert EDITOR not in app.desktop.focused


@in_app
async def test_keys_and_clicks_of_the_first_moment_are_discarded(app, monkeypatch):
    app.put(session("web", State.YOUR_TURN))
    window = await shown(app)
    monkeypatch.setattr(overlay, "DEAF_S", 3_600)

    await press(window, Qt.Key.Key_Escape)
    await press(window, Qt.Key.Key_Return)
    await click(window, "Dismiss")
    assert window.isVisible()

    monkeypatch.setattr(overlay, "DEAF_S", 0)
    await click(window, "Dismiss")
    assert not app.alarm.windows
    assert app.opened == []


@in_app
async def test_a_held_key_or_a_stray_space_answers_nothing(app):
    app.put(session("web", State.YOUR_TURN))
    window = await shown(app)
    await eventually(window.isActiveWindow)

    none = Qt.KeyboardModifier.NoModifier
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Escape, none, autorep=True)
    QGuiApplication.sendEvent(window.windowHandle(), held)
    await press(window, Qt.Key.Key_Space)
    assert window.focusWidget() is window

    await press(window, Qt.Key.Key_Backtab)
    await press(window, Qt.Key.Key_Return)
    assert (waiting(app), app.opened, app.alarm.windows) == ([], [], {})


@in_app
async def test_why_is_one_key_away_and_begins_with_a_sentence(app):
    app.put(session("web", State.YOUR_TURN, state_evidence="its last record <b>ends</b> a turn"))
    window = await shown(app)

    await press(window, Qt.Key.Key_I, CTRL)

    assert {"Last evidence: its last record <b>ends</b> a turn", "Rang"} <= set(texts(window))
    assert window.card.pane.why.summary.text().startswith("It finished a turn at ")


@in_app
async def test_it_waits_as_a_banner_while_the_person_types(app, monkeypatch):
    monkeypatch.setattr(presenter, "PAUSE_S", 0.02)
    app.desktop.idle = 0.0
    app.put(session("web", State.YOUR_TURN))

    banner = await shown(app, Banner)
    assert banner.windowFlags() & Qt.WindowType.WindowDoesNotAcceptFocus
    assert banner.screen().availableGeometry().contains(banner.geometry())

    app.desktop.idle = 0.02
    await shown(app, Cover)
    assert len(app.desktop.played) == 1


@in_app
async def test_a_change_of_style_applies_to_the_alarm_that_is_up(app):
    app.put(session("web", State.YOUR_TURN))
    await shown(app)

    app.service.set_setting("alarm.style", "banner")

    await click(await shown(app, Banner), "Open session")
    assert await eventually(lambda: app.opened) == ["web"]


@in_app
async def test_each_session_that_joins_gets_its_own_notification(app):
    app.service.set_setting("alarm.style", "notification")
    app.put(session("web", State.YOUR_TURN, text="All done"))
    await eventually(lambda: app.desktop.notified)
    app.put(session("docs", State.ERROR))
    await eventually(lambda: len(app.desktop.notified) == 2)

    assert app.desktop.notified == [
        ("Your turn: Web", "web · All done"),
        ("Stopped with an error: Docs", "docs · and 1 more waiting"),
    ]
    assert not app.alarm.windows


@in_app
async def test_the_banner_stands_in_for_a_notification_that_was_not_shown(app):
    app.desktop.can_notify = False
    app.service.set_setting("alarm.style", "notification")
    app.put(session("web", State.YOUR_TURN))
    banner = await shown(app, Banner)

    app.service.set_setting("alarm.volume", 10)

    assert banner.isVisible()


@in_app
async def test_the_alarm_goes_when_its_session_is_answered(app):
    app.service.set_setting("alarm.sound", False)
    app.put(session("web", State.NEEDS_INPUT))
    await shown(app)

    app.put(session("web", State.WORKING))

    assert not app.alarm.windows
    assert app.desktop.played == []


@in_app
async def test_the_primary_screen_stands_in_for_one_that_is_unplugged(app):
    app.service.set_setting("alarm.screens", "DP-9")
    app.put(session("web", State.YOUR_TURN))

    assert (await shown(app)).screen() is QGuiApplication.primaryScreen()


@in_app
async def test_a_test_alarm_is_full_screen_at_once_and_acknowledges_nothing(app):
    app.desktop.idle = 0.0
    app.service.set_setting("alarm.muted_sessions", ["web"])
    app.put(session("web", State.YOUR_TURN))
    await eventually(lambda: waiting(app))

    app.intents.test_alarm_wanted.emit()
    window = await shown(app)
    await press(window, Qt.Key.Key_I, CTRL)
    assert "Rule: you chose Test alarm" in texts(window)
    await press(window, Qt.Key.Key_Escape)

    assert not app.alarm.windows
    assert waiting(app) == ["web"]


@in_app
async def test_a_real_alarm_takes_over_from_a_test_with_a_chime(app):
    app.intents.test_alarm_wanted.emit()
    window = await shown(app)

    app.put(session("web", State.ERROR))

    await eventually(lambda: "Web" in texts(window))
    assert [name for name, _ in app.desktop.played] == ["turn_finished", "error"]


@in_app
async def test_a_jump_that_fails_says_why_and_offers_the_command(app):
    app.jump_outcome = Outcome(False, "no pane matches; resume it", "claude --resume web")
    app.put(session("web", State.YOUR_TURN))

    await press(await shown(app), Qt.Key.Key_Return)

    (notice,) = await eventually(notices)
    assert "No pane matches; resume it." in texts(notice)
    find_button(notice, "Copy command").click()
    assert QGuiApplication.clipboard().text() == "claude --resume web"


@in_app
async def test_an_alarm_that_is_refused_the_keyboard_stays_a_banner(app):
    app.desktop.idle, app.desktop.keyboard = 60.0, False
    app.put(session("web", State.NEEDS_INPUT))

    banner = await shown(app, Banner)
    app.put(session("docs", State.YOUR_TURN))

    await eventually(lambda: find_button(banner, "Show all 2"))
    assert [window.pid for window in app.desktop.focused] == [os.getpid()]


@in_app
async def test_an_alarm_that_gets_the_keyboard_by_asking_stays_full_screen(app, monkeypatch):
    monkeypatch.setattr(keyboard, "SETTLE_MS", 3_600_000)
    app.desktop.keyboard = False
    app.desktop.restore_focus = lambda _: setattr(app.desktop, "keyboard", True)
    app.put(session("web", State.NEEDS_INPUT))

    await eventually(lambda: app.desktop.keyboard)
    await press(await shown(app), Qt.Key.Key_Return)

    assert await eventually(lambda: app.opened) == ["web"]


@in_app
async def test_an_alarm_that_loses_the_keyboard_uncovers_the_window_that_has_it(app, monkeypatch):
    app.put(session("web", State.NEEDS_INPUT))
    await eventually((await shown(app)).isActiveWindow)
    monkeypatch.setattr(keyboard, "SETTLE_MS", 0)

    other = QWidget()
    other.show()
    other.activateWindow()

    await shown(app, Banner)
    assert EDITOR not in app.desktop.focused


@in_app
async def test_a_desktop_that_hangs_does_not_hold_up_the_alarm(app, monkeypatch):
    monkeypatch.setattr(presenter, "ASK_LIMIT_S", 0.01)
    app.intents.test_alarm_wanted.emit()
    await press(await shown(app), Qt.Key.Key_Escape)
    released = threading.Event()
    app.desktop.idle_seconds = app.desktop.front_window = released.wait
    try:
        app.intents.test_alarm_wanted.emit()
        await shown(app, Cover)
    finally:
        released.set()


@in_app
async def test_an_alarm_that_ends_while_the_desktop_is_asked_never_shows(app):
    app.alarm.test()
    asking = app.alarm._choosing

    app.alarm.close()

    await eventually(asking.done)
    assert not app.alarm.windows


@pytest.mark.parametrize("answer", ["Dismiss", "Snooze 10 min"])
@in_app
async def test_a_click_on_the_banner_leaves_the_keyboard_with_the_app_in_front(app, answer):
    app.service.set_setting("alarm.style", "banner")
    app.put(session("web", State.YOUR_TURN))

    await click(await shown(app, Banner), answer)

    assert await eventually(lambda: app.desktop.steps_back) == 1


@in_app
async def test_the_alarm_is_lifted_before_it_is_shown(app):
    seen = []
    app.desktop.cover_all_spaces = lambda handle: seen.append(QWidget.find(handle).isVisible())
    app.put(session("web", State.YOUR_TURN))

    await shown(app)

    assert seen == [False, True]


@in_app
async def test_in_a_mac_bundle_the_tray_icon_sends_the_notification(app):
    sent = []
    app.desktop.through_tray = True
    app.shell.tray.show()
    app.shell.tray.showMessage = lambda title, body, icon: sent.append((title, body))
    app.service.set_setting("alarm.style", "notification")

    app.put(session("web", State.YOUR_TURN, text="All done"))

    assert await eventually(lambda: sent) == [("Your turn: Web", "web · All done")]
    assert (app.desktop.notified, app.alarm.windows) == ([], {})


def hidden_covers():
    windows = QApplication.topLevelWidgets()
    return [one for one in windows if isinstance(one, Cover) and not one.isVisible()]


@in_app
async def test_the_full_screen_is_built_once_a_wait_comes_and_is_ready_when_it_rings(app):
    app.service.snooze(600)
    app.put(session("web"))
    await eventually(lambda: app.service.snapshot.snoozed_until)
    assert not hidden_covers()

    app.put(session("web", State.YOUR_TURN))
    (spare,) = await eventually(hidden_covers)
    app.service.snooze(None)

    assert await shown(app) is spare
    assert "Web" in texts(spare)


@in_app
async def test_a_banner_that_is_deleted_leaves_its_screen_usable(app):
    screen = QGuiApplication.primaryScreen()
    await app.service.set_setting("alarm.style", "banner")
    app.put(session("web", State.YOUR_TURN))
    banner = await shown(app, Banner)

    app.service.dismiss()

    await eventually(lambda: not isValid(banner))
    assert isValid(screen)
