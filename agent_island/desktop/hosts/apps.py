"""The vendors' own apps and editor panels."""

from urllib.parse import quote

from agent_island.core.session import Provider, Session
from agent_island.desktop import system
from agent_island.desktop.hosts.editors import Editor
from agent_island.desktop.hosts.window import Host
from agent_island.desktop.native import Window


class ClaudeDesktop(Host):
    """Its resume link is reported to open a second session, so it is only brought forward."""

    name = "the Claude app"

    def focus(self) -> str:
        self.raise_window()
        title = self.seat.clues.name
        if title and system.current().copy(title):
            return "its title is on the clipboard, to search for"
        return "pick it from the list yourself"

    def _is_showing(self, window: Window) -> bool:
        return False


def is_in_codex_app(session: Session) -> bool:
    return session.provider is Provider.CODEX and "desktop" in (session.front_end or "").lower()


def open_in_codex_app(session: Session) -> None:
    system.current().open_link(f"codex://threads/{quote(session.session_id, safe='')}")


def is_in_claude_panel(session: Session, host: Host) -> bool:
    return session.front_end == "claude-vscode" and host.seat.tty is None


def open_claude_panel(session: Session, editor: Editor) -> None:
    """The link goes to the editor's last used window, so raise the right one first."""
    link = f"{editor.scheme}://anthropic.claude-code/open?session="
    system.current().open_link(link + quote(session.session_id, safe=""))
