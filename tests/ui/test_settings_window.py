from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF, Qt, QTime
from PySide6.QtGui import QGuiApplication, QWheelEvent
from PySide6.QtWidgets import QTimeEdit

from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.demo.writers import ClaudeSession
from agent_island.ui.lifetime import present
from agent_island.ui.words import short_path
from tests.support.alarm_windows import CTRL, press
from tests.support.app import find_button, in_app, notices, texts
from tests.support.waiting import eventually


def opened(app):
    app.intents.settings_wanted.emit()
    forms = app.shell.settings.forms
    return forms, {key: one for form in forms.values() for key, one in form.controls.items()}


@in_app
async def test_every_setting_is_offered_and_looking_writes_nothing(app, places):
    _, controls = opened(app)

    assert set(controls) == {
        key for key in DEFAULT_SETTINGS.as_dict() if not key.startswith("push.")
    }
    assert not places.config_file.exists()


@in_app
async def test_a_change_is_saved_and_applied_at_once(app, places):
    _, controls = opened(app)

    controls["alarm.subagents"].click()
    controls["alarm.style"].setCurrentText("Banner")
    controls["alarm.volume"].setValue(30)
    controls["usage_warnings.context_tokens"].stepUp()

    assert app.settings == replace(
        DEFAULT_SETTINGS, subagents=True, style="banner", volume=30, context_tokens=450_000
    )
    saved = places.config_file
    await eventually(lambda: saved.exists() and "subagents = true" in saved.read_text())
    assert app.desktop.played == [("turn_finished", 0.3)]


@in_app
async def test_the_window_follows_a_change_from_elsewhere_without_rewriting_it(app):
    _, controls = opened(app)

    app.service.set_setting("usage_warnings.context_tokens", 10**12)
    app.service.set_setting("alarm.screens", "DP-9")

    await eventually(lambda: controls["alarm.screens"].currentText() == "DP-9 (unplugged)")
    assert app.settings == replace(DEFAULT_SETTINGS, screens="DP-9", context_tokens=10**12)
    assert app.desktop.played == []


@in_app
async def test_a_rule_is_switched_off_and_on(app):
    forms, _ = opened(app)
    switch = find_button(forms["Warnings"], "Subagents above")

    switch.click()
    assert app.settings.subagents_per_hour == 0
    switch.click()
    assert app.settings.subagents_per_hour == 40


@in_app
async def test_quiet_hours_are_set_by_their_two_times(app):
    forms, controls = opened(app)

    controls["alarm.quiet_hours"].click()
    forms["Quiet"].findChildren(QTimeEdit)[1].setTime(QTime(6, 30))
    assert app.settings.quiet_hours == "22:00-06:30"

    controls["alarm.quiet_hours"].click()
    assert app.settings.quiet_hours == ""


@in_app
async def test_a_broken_file_is_left_alone_and_the_control_goes_back(app, places):
    _, controls = opened(app)
    places.config_file.parent.mkdir(exist_ok=True)
    places.config_file.write_text("[alarm\n")

    controls["alarm.subagents"].click()

    assert "line 1" in " ".join(texts((await eventually(notices))[0]))
    await eventually(lambda: not controls["alarm.subagents"].isChecked())
    assert places.config_file.read_text() == "[alarm\n"


@in_app
async def test_scrolling_past_a_number_does_not_change_it(app):
    _, controls = opened(app)
    at, none = QPointF(5, 5), Qt.KeyboardModifier.NoModifier
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        at, at, QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, none, phase, False
    )

    QGuiApplication.sendEvent(controls["usage_warnings.context_tokens"], wheel)

    assert app.settings == DEFAULT_SETTINGS


@in_app
async def test_a_home_in_wsl_is_offered_added_and_removed(app, home):
    (wsl_home := home / "Debian" / "root" / ".codex").mkdir(parents=True)
    app.desktop.wsl_users = [wsl_home.parent]
    page = opened(app)[0]["Watching"]

    (await eventually(lambda: find_button(page, f"Add {short_path(str(wsl_home))}"))).click()
    assert app.settings.get("watch.extra_codex_homes") == (str(wsl_home),)

    (await eventually(lambda: find_button(page, f"Remove {short_path(str(wsl_home))}"))).click()
    assert app.settings.get("watch.extra_codex_homes") == ()


@in_app
async def test_start_at_login_shows_what_the_system_holds(app):
    app.desktop.at_login = True
    box = find_button(opened(app)[0]["General"], "Start at login")
    await eventually(box.isChecked)

    app.desktop.can_set_login = False
    box.click()
    await eventually(notices)
    assert box.isChecked()

    app.desktop.can_set_login = True
    box.click()
    await eventually(lambda: not app.desktop.at_login)


@in_app
async def test_a_silent_front_end_is_listed_once_seen_and_can_be_ticked(app, places):
    app.intents.settings_wanted.emit()
    window = app.shell.settings
    window.tabs.setCurrentIndex(list(window.forms).index("Watching"))
    boxes = window.forms["Watching"].controls["watch.interactive_front_ends"].boxes
    assert boxes == {}
    one = ClaudeSession(places.claude_home, entrypoint="sdk-ts").prompt()
    await eventually(lambda: boxes)

    boxes["sdk-ts"].click()
    await eventually(lambda: app.engine.find(one.id).tier == "interactive")
    boxes["sdk-ts"].click()
    await eventually(lambda: app.engine.find(one.id).tier == "automation")


@in_app
async def test_each_page_has_its_key_and_each_switch_stands_before_its_field(app):
    window = app.shell.settings
    present(window)
    await eventually(window.isActiveWindow)
    assert "70%" in texts(window)

    await press(window, Qt.Key.Key_2, CTRL)

    form = window.forms["Quiet"]
    assert {"from", "to"} <= set(texts(window))
    assert all(
        form.controls["alarm.quiet_hours"].x() < edit.x() for edit in form.findChildren(QTimeEdit)
    )
