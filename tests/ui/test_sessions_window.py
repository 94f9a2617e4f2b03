import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLabel, QMenu

from agent_island.core.errors import IslandError
from agent_island.core.events import RateLimit
from agent_island.core.session import Autocompact, Machine, State, Tier, UsageStats
from agent_island.service.routes import Routes
from agent_island.transcripts.history import JsonlHistory
from agent_island.ui import theme
from agent_island.ui.sessions import figures
from agent_island.ui.sessions.list_view import SessionList, mark_box
from agent_island.ui.sessions.meters import Meters
from agent_island.ui.sessions.rows import Row
from agent_island.ui.sessions.window import SessionsWindow
from tests.support.app import find_button, in_app, notices, outside_tasks, session, texts
from tests.support.waiting import eventually

RUNAWAY = UsageStats(412_000, 90, Autocompact.NONE, 90)


@pytest.fixture
def themed(qapp):
    palette, font = qapp.palette(), qapp.font()
    yield lambda dark: theme.apply(qapp, dark=dark)
    theme.apply(qapp, dark=False)
    qapp.setStyleSheet("")
    qapp.setPalette(palette)
    qapp.setFont(font)


def opened(app, *sessions):
    app.put(*sessions)
    app.service.on_show()
    return app.shell.sessions


def listed(window):
    model = window.sidebar.list.rows
    return [model.index(number).data() for number in range(model.rowCount())]


def chosen(window):
    return [one.session_id for one in window.sidebar.list.chosen()]


@in_app
async def test_sessions_are_grouped_by_need_and_automation_is_left_out(app):
    window = opened(
        app,
        session("old", State.IDLE, live=False),
        session("build"),
        session("done", State.YOUR_TURN),
        session("asks", State.NEEDS_INPUT),
        session("far", machine=Machine("box", is_reachable=False)),
        session("cron", tier=Tier.AUTOMATION),
    )

    await eventually(lambda: listed(window)[0] == "Needs you · 2")
    assert listed(window) == [
        *("Needs you · 2", "Asks", "Done"),
        *("Working · 1", "Build"),
        *("Unreachable · 1", "Far"),
        *("Earlier", "Old"),
    ]
    assert window.detail.title.text() == window.sidebar.list.currentIndex().data()


def test_rows_that_move_are_painted_once(qtbot):
    paints = []

    class Counting(SessionList):
        def paintEvent(self, event):
            paints.append(event.rect())
            super().paintEvent(event)

    view, rows = Counting("Sessions"), [Row(name, session(name)) for name in "abc"]
    qtbot.addWidget(view)
    view.show_rows(rows)
    with qtbot.waitExposed(view):
        view.show()
    qtbot.wait(50)
    paints.clear()

    view.show_rows(rows[::-1])
    qtbot.wait(50)

    assert paints == [view.viewport().rect()]


@in_app
async def test_a_working_row_keeps_its_place_as_it_writes(app):
    window = opened(app, session("a", turn_started_at=2.0), session("b", turn_started_at=1.0))

    app.put(session("b", turn_started_at=1.0, title="Wrote", updated_at=time.time() + 1))

    await eventually(lambda: listed(window)[1:] == ["A", "Wrote"])


@in_app
async def test_an_empty_window_says_what_would_fill_it(app):
    window = opened(app)
    assert "No sessions yet" in texts(window)

    app.put(session("web"))
    await eventually(window.detail.isVisible)

    app.drop("web")
    await eventually(lambda: "No sessions yet" in texts(window))


@in_app
async def test_the_keyboard_walks_unfolds_and_opens(app):
    window = opened(app, session("lead"), session("kid", parent_id="lead"))
    app.put(session("old", State.IDLE, live=False))
    await eventually(lambda: "Old" in listed(window))
    view = window.sidebar.list
    assert "Kid" not in listed(window)

    for key, selected in (
        (Qt.Key.Key_Right, "lead"),
        (Qt.Key.Key_Down, "kid"),
        (Qt.Key.Key_Left, "lead"),
        (Qt.Key.Key_Left, "lead"),
        (Qt.Key.Key_Down, "old"),
        (Qt.Key.Key_Home, "lead"),
        (Qt.Key.Key_Return, "lead"),
    ):
        QTest.keyClick(view, key)
        assert chosen(window) == [selected]

    assert await eventually(lambda: app.opened) == ["lead"]


@in_app
async def test_a_click_on_the_chevron_unfolds(app):
    window = opened(app, session("lead"), session("kid", parent_id="lead"))
    view = window.sidebar.list
    box = view.visualRect(view.rows.index_of("lead"))

    QTest.mouseClick(
        view.viewport(), Qt.MouseButton.LeftButton, pos=box.bottomLeft() + QPoint(48, -14)
    )

    assert listed(window) == ["Working · 1", "Lead", "Kid"]


@in_app
async def test_the_filter_takes_words_in_any_order_and_finds_subagents(app):
    window = opened(
        app, session("web", branch="fix/upload"), session("lead"), session("kid", parent_id="lead")
    )

    window.sidebar.filter.setText("UPLOAD web")
    assert listed(window) == ["Working · 1", "Web"]

    window.sidebar.filter.setText("kid")
    assert listed(window) == ["Working · 1", "Lead", "Kid"]

    window.sidebar.filter.setText("nothing")
    await eventually(lambda: "No match" in texts(window))


@in_app
async def test_the_selection_follows_its_session_among_two_thousand(app):
    window = opened(app, *(session(f"s{n}", updated_at=1.0 + n) for n in range(2_000)))
    window.sidebar.list.choose("s1000")

    app.put(session("s1000", State.IDLE, live=False), session("new"))
    app.drop("s1999", "s3")

    await eventually(lambda: listed(window)[-1] == "S1000")
    assert chosen(window) == ["s1000"]
    assert window.detail.subtitle.text().startswith("Closed")


@in_app
async def test_a_selection_of_several_gains_no_session_that_moves_between_them(app):
    window = opened(app, *(session(name, updated_at=at) for name, at in (("a", 9.0), ("b", 5.0))))
    app.put(session("c", updated_at=1.0))
    await eventually(lambda: "C" in listed(window))
    QTest.keyClick(window.sidebar.list, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyRelease(window.sidebar.list, Qt.Key.Key_Shift)  # Or Qt holds it down for later tests

    app.put(session("c", updated_at=7.0))

    await eventually(lambda: listed(window)[1:] == ["A", "C", "B"])
    assert chosen(window) == ["a", "b"]
    find_button(window.several, "Mute").click()
    assert app.settings.muted_sessions == ("a", "b")


@in_app
async def test_a_row_gives_each_warning_once_and_ends_with_its_action(app):
    window = opened(app, session("big", usage=RUNAWAY))
    index = window.sidebar.list.rows.index_of("big")
    warnings = app.engine.snapshot.sessions["big"].warnings
    assert len(warnings) == 3

    for role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
        assert [index.data(role).count(warning.text) for warning in warnings] == [1, 1, 1]
        assert "agent-island compact big-76ba" in index.data(role)


@pytest.mark.parametrize("dark", [True, False])
@in_app
async def test_the_triangle_stays_whole_when_hovered_selected_and_narrow(app, themed, dark):
    themed(dark)
    window = opened(app, session("a", State.IDLE), session("big", title="W" * 200, usage=RUNAWAY))
    view = window.sidebar.list

    def triangle_pixels():
        box = mark_box(view.visualRect(view.rows.index_of("big")), 0)
        image, amber = view.viewport().grab(box).toImage(), theme.colour(theme.Tone.WARNING)
        return sum(image.pixelColor(x, y) == amber for x in range(16) for y in range(16))

    view.choose("a")
    plain = triangle_pixels()
    window.resize(1, 1)
    view.choose("big")
    await outside_tasks(
        QTest.mouseMove, view.viewport(), view.visualRect(view.currentIndex()).center()
    )

    assert triangle_pixels() == plain > 50


@in_app
async def test_no_text_is_clipped_in_the_narrowest_window(app, themed):
    themed(False)
    window = opened(app, session("big", State.ERROR, text="x" * 240, usage=RUNAWAY))
    find_button(window, "Why?").click()

    window.resize(1, 1)

    def clipped():
        labels = (one for one in window.detail.findChildren(QLabel) if one.isVisible())
        return [one for one in labels if one.heightForWidth(one.width()) > one.height()]

    await eventually(lambda: window.detail.width() <= window.sides.width() < 500)
    await eventually(lambda: not clipped())


@in_app
async def test_each_warning_has_the_button_that_answers_it(app, monkeypatch):
    async def compact(routes, session):
        raise IslandError("the daemon refused; try again")

    monkeypatch.setattr(Routes, "compact", compact)
    window = opened(app, session("big", usage=RUNAWAY))

    assert not find_button(window, "Stop it").isEnabled()
    assert any("only in tmux" in text for text in texts(window))

    find_button(window, "Copy command").click()
    await eventually(lambda: "--resume big --autocompact" in QGuiApplication.clipboard().text())
    assert notices() == []

    find_button(window, "Compact it").click()
    (notice,) = await eventually(notices)
    assert "big-76ba was not compacted: the daemon refused; try again." in texts(notice)


@in_app
async def test_unknown_figures_are_question_marks_and_the_plot_follows(app, monkeypatch):
    monkeypatch.setattr(figures, "REREAD_S", 0)
    monkeypatch.setattr(
        JsonlHistory, "context_sizes", lambda self: [1, self.session.usage.context_tokens or 2]
    )
    shown = opened(app, session("web")).detail.figures
    assert texts(shown) == ["Context ?", "Cost ?"]

    app.put(session("web", usage=UsageStats(84_000, None, Autocompact.CAPPED, 12)))

    await eventually(lambda: shown.plot.tokens == [1, 84_000])
    said = shown.context.text(), shown.subagents.text(), shown.cap.text()
    assert said == ("Context 84k", "12+ subagents in 1 h", "Autocompact capped")


@in_app
async def test_a_subagent_is_reached_from_its_tab(app):
    window = opened(
        app, session("lead"), session("kid", parent_id="lead"), session("deep", parent_id="kid")
    )
    window.detail.tabs.setCurrentWidget(window.detail.tabs.subagents)
    subagents = window.detail.tabs.subagents.list
    subagents.choose("deep")

    QTest.keyClick(subagents, Qt.Key.Key_Return)

    assert chosen(window) == ["deep"]


@in_app
async def test_a_peer_is_muted_and_unmuted_from_the_menu_of_its_session(app):
    window = opened(app, session("far", machine=Machine("box")))

    def toggle():
        find_button(window, "More for this session").click()
        (menu,) = (menu for menu in window.findChildren(QMenu) if menu.isVisible())
        next(action for action in menu.actions() if action.text() == "Mute this peer").trigger()
        menu.close()

    toggle()
    assert app.settings.muted_peers == ("box",)
    await eventually(lambda: "peer muted" in window.detail.subtitle.text())
    toggle()
    assert app.settings.muted_peers == ()


@in_app
async def test_outside_text_stays_text_and_every_button_has_a_name(app):
    window = opened(app, session("web", title="<img src=x> a<b"))

    assert window.detail.title.text() == "<img src=x> a<b"
    assert window.detail.title.textFormat() is Qt.TextFormat.PlainText
    assert "<img" not in window.sidebar.list.currentIndex().data(Qt.ItemDataRole.ToolTipRole)
    buttons = [one for one in window.findChildren(QAbstractButton) if one.isVisible()]
    assert all(one.text() or one.accessibleName() for one in buttons)


@in_app
async def test_the_window_remembers_its_size(app):
    window = opened(app)
    window.resize(740, 500)
    window.close()

    assert SessionsWindow(app.intents).size().toTuple() == (740, 500)


def test_a_rate_limit_shows_only_while_it_is_known(qtbot):
    meters, now = Meters(), time.time()
    qtbot.addWidget(meters)

    meters.show_limits([RateLimit("codex", 10_080, 67.2, None), RateLimit("codex", 300, 9, 1)], now)
    assert texts(meters) == ["Codex, week", "67%"]

    meters.show_limits([], now)
    assert meters.isHidden()
