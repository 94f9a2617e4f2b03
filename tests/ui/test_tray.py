import itertools
from dataclasses import replace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from agent_island.core.session import Ask, Machine, State, Tier, UsageStats
from agent_island.ui import shell
from agent_island.ui.theme import Tone
from agent_island.ui.tray_icon import Face, tray_icon
from agent_island.ui.window import AppWindow
from tests.support.app import in_app, session, texts
from tests.support.waiting import eventually


def menu_of(app):
    app.shell.tray.menu.aboutToShow.emit()
    return {action.text(): action for action in app.shell.tray.menu.actions() if action.text()}


def windows():
    return [w for w in QApplication.topLevelWidgets() if isinstance(w, AppWindow)]


def test_every_state_has_its_own_shape_in_one_colour(qapp):
    states = Face(), Face(working=True), Face(1), Face(2), Face(snoozed=True), Face(2, snoozed=True)
    faces = [*states, Face(warned=True), Face(working=True, warned=True), Face(2, warned=True)]

    def shape(face):
        image = tray_icon(face, template=True).pixmap(16).toImage()
        pixels = itertools.product(range(16), repeat=2)
        return {pixel for pixel in pixels if image.pixelColor(*pixel).alpha() > 127}

    for one, other in itertools.combinations(map(shape, faces), 2):
        assert len(one ^ other) >= 8


@in_app
async def test_the_icon_follows_work_waits_snooze_and_warnings(app):
    tray = app.shell.tray
    assert tray.face == Face()

    app.put(session("big", usage=UsageStats(412_000)), session("cron", tier=Tier.AUTOMATION))
    await eventually(lambda: tray.face == Face(working=True, warned=True))
    assert "1 working" in tray.toolTip()
    assert tray.toolTip().replace("\n", " ").endswith("agent-island compact big-76ba")

    app.put(session("big", State.YOUR_TURN), session("web", State.NEEDS_INPUT))
    await eventually(lambda: tray.face == Face(2, Tone.WARNING))

    app.engine.snooze(600)
    await eventually(lambda: tray.face == Face(2, Tone.WARNING, snoozed=True))


@in_app
async def test_the_menu_lists_sessions_by_need_and_opens_one(app):
    app.put(
        session("audit", progress=(2, 6), usage=UsageStats(412_000)),
        session("web", State.NEEDS_INPUT, text="a && b", ask=Ask.APPROVAL, machine=Machine("box")),
        session("old", State.IDLE, live=False),
    )

    entries = menu_of(app)

    assert list(entries)[:3] == [
        "Web · web@box · Needs approval: a &&&& b",
        "Audit · audit · Working · 2/6+ agents \u26a0",
        "Sessions",
    ]
    next(iter(entries.values())).trigger()
    assert await eventually(lambda: app.opened) == ["web"]


@in_app
async def test_a_long_menu_counts_the_rest(app):
    app.put(*(session(f"s{number}") for number in range(50)))

    assert "38 more…" in menu_of(app)


@in_app
async def test_the_menu_snoozes_and_quits(app):
    menu_of(app)["Snooze"].menu().actions()[0].trigger()
    assert app.engine.snapshot.snoozed_until

    menu_of(app)["End snooze"].trigger()
    assert app.engine.snapshot.snoozed_until is None

    menu_of(app)["Quit"].trigger()
    assert app.service.stopped.is_set()


@in_app
async def test_the_menu_switches_lan_discovery(app):
    entry = menu_of(app)["LAN discovery"]
    assert not entry.isChecked()

    entry.trigger()

    assert app.settings.lan_discovery


@in_app
async def test_an_idle_app_has_no_window_and_no_timer(app):
    assert windows() == []

    app.put(session("web", State.YOUR_TURN))
    app.shell.tray.activated.emit(QSystemTrayIcon.ActivationReason.Trigger)
    await eventually(lambda: app.alarm.windows)
    app.engine.dismiss()
    app.shell.sessions.close()

    owners = app.alarm, app.shell.tray, app.shell.sessions
    timers = [timer for owner in owners for timer in owner.findChildren(QTimer)]
    assert timers
    await eventually(lambda: not any(timer.isActive() for timer in timers))


@in_app
async def test_with_no_tray_the_window_stands_in(app, monkeypatch):
    monkeypatch.setattr(shell, "TRAY_WAIT_MS", 0)
    app.service.first_start = False

    app.shell.begin(show_sessions=False)

    (window,) = await eventually(windows)
    assert window.no_tray.isVisible()
    assert app.service.has_tray is False


@in_app
async def test_a_problem_is_told_once_and_stays_in_sight(app):
    app.engine.set_problem("settings", "line 3 is broken; fix it")
    await eventually(lambda: app.desktop.notified)
    app.put(session("web"))
    app.service.on_show()

    assert "Line 3 is broken; fix it." in menu_of(app)
    assert "Line 3 is broken; fix it." in texts(app.shell.sessions)
    await eventually(lambda: app.shell.tray.face == Face(working=True, warned=True))
    assert len(app.desktop.notified) == 1


@in_app
async def test_a_problem_shows_in_the_icon_and_the_tooltip_ahead_of_warnings(app):
    tray = app.shell.tray
    app.engine.set_problem("watch", "the watcher has stopped, so nothing rings")
    await eventually(lambda: tray.face == Face(warned=True))
    assert tray.toolTip() == "Agent Island: 1 problem\nThe watcher has stopped, so nothing rings."

    app.put(*(session(f"s{number}", usage=UsageStats(412_000)) for number in range(5)))

    await eventually(lambda: "1 problem · 5 warnings" in tray.toolTip())
    assert tray.toolTip().splitlines()[1] == "The watcher has stopped, so nothing rings."
    assert next(iter(menu_of(app))) == "The watcher has stopped, so nothing rings."


@in_app
async def test_the_menu_of_macos_is_left_alone_while_it_is_open(app):
    tray = app.shell.tray
    tray._on_macos = True
    tray.menu.aboutToShow.emit()
    entries = tray.menu.actions()

    app.put(session("web"))
    await eventually(lambda: "1 working" in tray.toolTip())
    tray.menu.aboutToHide.emit()

    assert tray.menu.actions() == entries
    await eventually(lambda: "Web · web · Working" in [one.text() for one in tray.menu.actions()])


@in_app
async def test_a_panel_that_keeps_a_copy_of_the_menu_gets_a_fresh_one(app):
    menu = app.shell.tray.menu
    menu.aboutToShow.emit()

    app.put(session("web"))

    await eventually(lambda: "Web · web · Working" in [one.text() for one in menu.actions()])


@in_app
async def test_opening_the_app_again_from_finder_shows_the_sessions(app):
    app.service.first_start = False
    app.shell.begin(show_sessions=False)

    app.desktop.reopen()

    assert app.shell.sessions.isVisible()


@in_app
async def test_the_menu_has_the_queues_order_and_marks_what_is_new(app):
    app.put(session("seen", State.NEEDS_INPUT))
    await eventually(lambda: app.engine.snapshot.alarm)
    app.engine.dismiss()
    app.put(session("done", State.YOUR_TURN), session("broken", State.ERROR))
    await eventually(lambda: len(app.engine.snapshot.alarm) == 2)

    assert list(menu_of(app))[:6] == [
        "Seen · seen · Needs your answer",
        "New · Broken · broken · Stopped with an error",
        "New · Done · done · Your turn",
        *("Sessions", "Show the queue of 3", "Dismiss 2 new"),
    ]
    await eventually(lambda: "1 blocked · 1 failed · 1 finished" in app.shell.tray.toolTip())


@in_app
async def test_quiet_hours_show_in_the_icon_the_tooltip_and_the_menu(app, monkeypatch):
    monkeypatch.setattr(app.service.clock, "minute_of_day", lambda: 23 * 60)

    app.service.set_setting("alarm.quiet_hours", "22:00-07:00")

    await eventually(lambda: app.shell.tray.face == Face(snoozed=True))
    assert "Quiet hours until 07:00" in app.shell.tray.toolTip()
    assert "Quiet hours until 07:00…" in menu_of(app)


@in_app
async def test_a_long_warning_is_wrapped_in_the_tooltip(app):
    app.put(session("big", usage=UsageStats(412_000)))

    await eventually(lambda: "1 warning" in app.shell.tray.toolTip())

    assert max(map(len, app.shell.tray.toolTip().splitlines())) <= 72


@pytest.mark.parametrize("words", ["Rename <b>every</b> table & column ", "把商品搜索迁移"])
@in_app
async def test_long_rows_are_elided_and_keep_each_of_their_parts(app, words):
    long = words * 60
    asks = session("web", State.NEEDS_INPUT, text=long, ask=Ask.QUESTION, usage=UsageStats(412_000))
    app.put(replace(asks, title=long, cwd=f"/{long[:40]}", machine=Machine("box"), progress=(2, 6)))
    app.engine.set_problem("settings", long)
    await eventually(lambda: app.engine.snapshot.problems)

    problem, entry, *_ = menu_of(app)

    menu = app.shell.tray.menu
    assert menu.sizeHint().width() < menu.fontMetrics().horizontalAdvance("0" * 105)
    assert problem.endswith("…")
    title, place, state, progress = entry.removeprefix("New · ").split(" · ")
    assert (title[0], title[-1]) == (words[0], "…")
    assert place.endswith("box")
    assert state.startswith(f"Asks: {words[0]}")
    assert progress == "2/6+ agents \u26a0"
