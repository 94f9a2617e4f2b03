"""Going to a remote's session. A wrong pane is worse than none.

The remote only says which of its own terminals show the session. Which pane here leads to one is
proven on this side: by ssh's own connection, or by a title that we make up.
"""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from agent_island.core.errors import IslandError
from agent_island.core.launch import Launch
from agent_island.core.outcome import Outcome
from agent_island.core.session import Session
from agent_island.desktop import jump, system
from agent_island.desktop.deadline import time_limit, within
from agent_island.desktop.native import failing_as
from agent_island.desktop.reopen import once_in_new_terminal
from agent_island.desktop.terminals.window import Terminal
from agent_island.link.far_values import EDITORS, Viewer, Whereabouts
from agent_island.link.requests import GARBLED
from agent_island.loop.off_loop import off_loop
from agent_island.machine.processes import LiveProcess
from agent_island.remotes import logins
from agent_island.remotes.remote import Remote
from agent_island.remotes.saved import MAX_COMMAND_CHARS, Kind, Target
from agent_island.remotes.transports import terminal_command

ASK_LIMIT_S = 8.0
MAX_VIEWERS = 4
TITLE_TRIES, TITLE_TRAVELS_S = 4, 0.15  # A client may write its own title over ours

_T = TypeVar("_T")


async def go_to(remote: Remote, session: Session) -> Outcome:
    name, launch = session.name, None
    try:
        found = await _whereabouts(remote, session, ASK_LIMIT_S)
        with suppress(IslandError):
            if opened := await _in_its_pane(remote, session, found.viewers[:MAX_VIEWERS]):
                return Outcome(True, f"Opened {name} in {opened}")
        if link := _editor_link(remote.target, session, found):
            await _here(partial(system.current().open_link, link))
            return Outcome(True, f"Opened {name} in its editor; pick its panel yourself")
        if not found.command:
            raise IslandError("it is open outside tmux, and no pane here is known to show it")
        words = await _here(partial(terminal_command, remote.target, found.command))
        launch = Launch(words, str(Path.home()))
        await _here(partial(once_in_new_terminal, session, launch))
    except IslandError as error:
        advice = "this command opens it" if launch else "switch to it yourself"
        return Outcome(False, f"Cannot go to {name}: {error}; {advice}", launch and launch.line)
    return Outcome(
        True, f"{'Attached to' if found.attaches else 'Resumed'} {name} in a new terminal"
    )


@failing_as(False)
def is_in_front(remote: Remote, session: Session, loop: asyncio.AbstractEventLoop) -> bool:
    """Blocks. The remote is asked only while a terminal that may lead there has the keyboard."""
    with time_limit(jump.LOOK_LIMIT_S):
        if not (focused := logins.with_keyboard(logins.logins(remote.target))):
            return False
        asking = _whereabouts(remote, session, jump.LOOK_LIMIT_S)
        viewers = asyncio.run_coroutine_threadsafe(asking, loop).result(ASK_LIMIT_S).viewers
        return any(one.has_it_in_view and logins.by_connection(focused, one) for one in viewers)


async def _whereabouts(remote: Remote, session: Session, limit_s: float) -> Whereabouts:
    found: Whereabouts = await remote.ask(
        "whereabouts", Whereabouts, limit_s, session=session.session_id
    )
    words = "".join(found.command)
    if len(words) > MAX_COMMAND_CHARS or not words.isprintable() or words.startswith("-"):
        raise IslandError(GARBLED)
    return found


async def _in_its_pane(remote: Remote, session: Session, viewers: Sequence[Viewer]) -> str | None:
    """The name of the terminal that was brought forward, with what is left to do there."""
    among = await _here(partial(logins.logins, remote.target)) if viewers else []
    for viewer in viewers if among else ():
        terminal = await _here(partial(logins.by_connection, among, viewer))
        opened = await _focus(terminal) if terminal else await _by_title(remote, viewer, among)
        if opened:
            await remote.ask("show_to", session=session.session_id, viewer=viewer.pid)
            return opened
    return None


async def _by_title(remote: Remote, viewer: Viewer, among: Sequence[LiveProcess]) -> str | None:
    title = f"{remote.target.name} {secrets.token_hex(4)}"  # It stays where none can be restored
    try:
        for attempt in range(TITLE_TRIES):
            await remote.ask("set_title", viewer=viewer.pid, title=title, is_first=not attempt)
            await asyncio.sleep(TITLE_TRAVELS_S)
            if terminal := await _here(partial(logins.by_title, among, title)):
                return await _focus(terminal)
    finally:
        await remote.ask("restore_title", viewer=viewer.pid)
    return None


async def _focus(terminal: Terminal) -> str:
    def focus() -> str:
        return "; ".join(filter(None, (terminal.name, terminal.focus())))

    return await _here(partial(within, jump.JUMP_LIMIT_S, focus, jump.DIALOG_LIMIT_S))


def _editor_link(target: Target, session: Session, found: Whereabouts) -> str | None:
    """The remote chose the folder, which must not lead the link to any other place."""
    place, folder = target.words[0], session.cwd or ""
    container = json.dumps({"containerName": f"/{place}"}, separators=(",", ":")).encode().hex()
    authority = {
        Kind.SSH: f"ssh-remote+{quote(place.removeprefix('ssh://'), safe='@')}",
        Kind.DOCKER: f"attached-container+{container}",
        Kind.WSL: f"wsl+{quote(place, safe='')}",
    }.get(target.kind)
    scheme = EDITORS.get(found.editor or "")
    if not (scheme and authority and folder.startswith("/")) or ".." in folder or "\\" in folder:
        return None
    return f"{scheme}://vscode-remote/{authority}{quote(folder)}"


async def _here(call: Callable[[], _T]) -> _T:
    return await off_loop("its terminal", call, jump.OPEN_LIMIT_S)
