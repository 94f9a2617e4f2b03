from PySide6.QtWidgets import QPlainTextEdit

from agent_island.clients.registry import CLIENTS
from agent_island.ui.checks.welcome import NONE_YET
from tests.support.app import find_button, in_app, notices, session, texts
from tests.support.waiting import eventually


@in_app
async def test_the_first_start_shows_what_was_found_and_offers_a_test(app, home):
    (home / ".gemini").mkdir()
    await eventually(app.service.installed_clients)
    app.put(session("web"), session("docs"))

    app.shell.begin(show_sessions=False)

    window = app.shell.welcome
    assert window.isVisible()
    assert {"2 sessions in the last day", NONE_YET, "Gemini CLI"} <= set(texts(window))
    assert "OpenCode" not in texts(window)
    assert not any("Upgrade" in text for text in texts(window))
    find_button(window, "Test the alarm").click()
    await eventually(lambda: app.alarm.windows)


@in_app
async def test_its_choices_apply_and_it_leads_to_the_checks(app):
    app.shell.begin(show_sessions=False)
    window = app.shell.welcome

    window.form.controls["alarm.finished_style"].setCurrentText("Tray only")
    find_button(window, "Start at login").click()
    find_button(window, "Check set-up").click()

    assert app.settings.finished_style == "tray"
    await eventually(lambda: app.desktop.at_login)
    names = {check.name for check in await app.service.checks()}
    await eventually(lambda: names <= set(texts(app.shell.checks)))
    assert not any("`" in text for text in texts(app.shell.checks))


@in_app
async def test_with_every_client_it_fits_a_small_screen(app):
    app.put(*(session(client_id, client=client_id) for client_id in CLIENTS))

    app.shell.begin(show_sessions=False)

    window = app.shell.welcome
    await eventually(window.offer.isVisible)
    assert window.minimumSizeHint().height() <= 600


@in_app
async def test_it_leads_to_where_a_remote_is_added(app):
    app.shell.begin(show_sessions=False)

    find_button(app.shell.welcome, "Add…").click()

    assert app.shell.settings.forms["Remotes"].field.isVisible()


@in_app
async def test_the_hook_is_shown_and_added_only_once_agreed(app, places):
    app.intents.checks_wanted.emit()
    window, hooks = app.shell.checks, places.codex_home / "hooks.json"
    offer = await eventually(lambda: find_button(window, "Set up…"))

    offer.click()
    assert str(hooks) in notices()[0].findChild(QPlainTextEdit).toPlainText()
    assert not any("`" in text for text in texts(notices()[0]))
    find_button(notices()[0], "Cancel").click()
    offer.click()
    assert not hooks.exists()
    find_button(notices()[0], "Add the hook").click()

    await eventually(lambda: "trust" in window.offer.text.text())
    assert "hook" in hooks.read_text()


@in_app
async def test_with_no_tray_closing_it_leaves_a_window(app):
    app.shell.begin(show_sessions=False)

    find_button(app.shell.welcome, "Done").click()

    await eventually(app.shell.sessions.isVisible)
