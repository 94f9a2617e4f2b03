"""A runaway in the windows."""

from dataclasses import replace

from PySide6.QtCore import Qt

from agent_island.core.session import State, Tier, UsageStats
from agent_island.demo.writers import CodexThread
from agent_island.ui import menus
from agent_island.ui.alarm.presenter import Showing
from agent_island.ui.table import Table
from tests.support.alarm_windows import listening_at_once, shown  # noqa: F401
from tests.support.app import click, find_button, in_app, notices, session, texts
from tests.support.waiting import eventually

SPENT = UsageStats(tokens_1h=5_000_000, tokens_at_least=5_000_000, workflow_agents_1h=310)
TEXT = "5.0M tokens in the last hour, over the limit of 4.0M."


async def banner(app, *sessions):
    app.put(*sessions)
    [window] = await eventually(lambda: [*app.shell.warnings.windows.values()])
    await eventually(lambda: window.listens)
    return window


@in_app
async def test_the_banner_takes_no_focus_and_stays_with_one_session(app):
    window = await banner(app, session("web", usage=SPENT))
    app.put(session("api", usage=SPENT))

    await eventually(lambda: "and 1 more" in texts(window))
    assert {"Web", TEXT} <= set(texts(window))
    assert window.windowFlags() & Qt.WindowType.WindowDoesNotAcceptFocus
    assert (app.alarm.windows, app.desktop.played) == ({}, [])

    await click(window, "Dismiss")
    assert "Api" in texts(window)
    await click(window, "Open")
    assert await eventually(lambda: app.opened) == ["api"]
    assert not app.shell.warnings.windows


@in_app
async def test_the_banner_moves_off_the_buttons_of_the_full_screen_alarm(app):
    window = await banner(app, session("web", usage=SPENT))
    corner, middle = window.pos(), window.own_screen.geometry().center().x()

    app.alarm.test()
    await eventually(lambda: app.alarm.form is Showing.COVER)
    assert window.y() == corner.y()
    assert window.geometry().center().x() < middle

    app.alarm.close()
    await eventually(lambda: window.pos() == corner)


@in_app
async def test_a_stop_that_fails_says_how_many_still_run(app):
    window = await banner(app, session("web", usage=SPENT, kin_at_work=3, is_linked=True))

    await click(window, "Stop")

    [notice] = await eventually(notices)
    assert "its turn and 3 subagents still run" in notice.message.text()


@in_app
async def test_a_headless_run_shows_while_it_has_a_warning_and_says_how_to_end_it(app):
    run = session("cron", tier=Tier.AUTOMATION, usage=SPENT)
    window = await banner(app, run)
    assert not find_button(window, "Stop").isEnabled()
    assert any("headless run" in text for text in texts(window))
    await eventually(lambda: TEXT in app.shell.tray.toolTip())

    await click(window, "Open")

    detail = app.shell.sessions.detail
    assert {"Cron", TEXT} <= set(texts(detail))
    figures = detail.figures.tokens.text(), detail.figures.subagents.text()
    assert figures == ("5.0M new in 1 h", "310 in workflows")
    app.put(replace(run, usage=UsageStats(tokens_1h=0)))
    await eventually(lambda: not app.shell.sessions.sidebar.list.rows.rows)


@in_app
async def test_a_session_that_has_closed_still_shows_what_it_reached(app):
    web = session("web", usage=SPENT)
    await banner(app, web)

    app.put(replace(web, live=False, state=State.IDLE, usage=UsageStats()))
    app.intents.sessions_wanted.emit()

    shown_texts = texts(app.shell.sessions.detail)
    assert any(text.startswith("It reached 5.0M tokens in an hour at ") for text in shown_texts)
    assert not app.shell.warnings.windows


@in_app
async def test_a_flagged_sessions_alarm_carries_its_warning(app):
    app.put(session("web", State.YOUR_TURN, usage=SPENT, kin_at_work=2))

    window = await shown(app)

    assert {f"{menus.WARNING_SIGN} {TEXT}"} <= set(texts(window))
    assert any("2 subagents still at work." in text for text in texts(window))


@in_app
async def test_the_wardens_tables_have_the_figures_and_the_warnings(app, places):
    thread = CodexThread(places.codex_home).prompt().usage(5_000_000)
    await eventually(app.service.warden.agents)
    app.intents.warden_wanted.emit()

    tables = app.shell.warden.findChildren(Table)
    row = await eventually(
        lambda: next((r for t in tables for r in t.rows if r.key == thread.id), 0)
    )

    assert {"5.0M", "Tokens, Context"} <= {cell.text for cell in row.cells}
