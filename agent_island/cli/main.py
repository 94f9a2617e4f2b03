"""The command line. Only the chosen command's module is imported, so that each starts fast."""

import atexit
import gc
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the hook
if TYPE_CHECKING:
    from argparse import ArgumentParser

    from agent_island.cli.arguments import Command

# The commands by their heading in the help, each with its line there.
GROUPS = {
    "See what waits": {
        "ls": "list the sessions, those that need you first",
        "status": "print one short line for a status bar",
        "queue": "show the alarm's card with all that waits",
        "show": "print a page of a session's transcript",
        "search": "find text in all the transcripts, the newest first",
        "usage": "add up the tokens, and estimate their cost",
        "workflow": "show the board of a session's workflows, or of a stream",
        "why": "explain why a session did or did not ring",
        "watch": "print the running app's events",
    },
    "Act on it": {
        "open": "go to a session",
        "dismiss": "end the alarm, or acknowledge one session",
        "snooze": "keep quiet for a while",
        "send": "send a message to a session",
        "cancel": "stop a session's turn, and all that it has started",
        "compact": "compact a session's context",
    },
    "The Warden": {
        "agents": "list the agents that messages reach",
        "deregister": "keep messages and nudges from an agent",
        "auto-continue": "allow or forbid a supervisor to nudge an agent",
        "audit": "list what was delivered and decided, the newest first",
    },
    "Other machines": {
        "remote": "add, remove or list hosts, containers and WSL distributions",
        "peers": "list the other instances on the LAN, and this one's ID",
        "pair": "trust another instance; it must pair with this one too",
        "unpair": "cut the link to a peer, and stop trusting it",
        "push": "set, test or clear the push of an alarm to your phone",
    },
    "The app": {
        "serve": "run the alarm with no windows, and print it",
        "demo": "run the app on a throw-away home with scripted sessions",
        "quit": "end the running app",
        "setup": "install or remove the hook, the MCP server and the plugin",
        "config": "read or change the settings",
        "doctor": "check the set-up",
        "completion": "print the completion script for a shell",
    },
}
FOR_PEOPLE = {name: text for group in GROUPS.values() for name, text in group.items()}
COMMANDS = FOR_PEOPLE | {
    "mcp": "serve the Warden's tools to an agent; its client runs this",
    "hook": "take a request from a client, which runs this",
}
EXAMPLES = """\
Examples:
  agent-island open --next     go to the session that has waited longest
  agent-island open billing    go to the one in the folder billing
  agent-island snooze 30m      keep quiet for half an hour

`agent-island COMMAND --help` says more about each."""
YOUNG_OBJECTS = 50_000  # At the default, collecting would take a tenth of a short command
HELP_COLUMNS = 80
FAILED, INTERRUPTED = 1, 130


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["hook"] and arguments[1:] != ["--help"]:
        from agent_island.cli.hook import run_hook

        run_hook()
        return 0
    if arguments[:-1] == ["plugin-hook"]:
        from agent_island.cli.hook import run_plugin_hook

        run_plugin_hook(arguments[-1])
        return 0
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # Skips the garbage collection at exit
    from agent_island.cli.output import discard_output, prepare_streams, warn
    from agent_island.core.errors import IslandError

    prepare_streams()
    try:
        _run(arguments)
    except IslandError as error:
        warn(str(error))
        return FAILED
    except BrokenPipeError:  # As with `| head`
        discard_output()
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def build_parser(command: str | None) -> "ArgumentParser":
    """The parser for one command. For any other word, the one that only lists them."""
    from argparse import SUPPRESS, ArgumentParser, HelpFormatter, RawDescriptionHelpFormatter
    from functools import partial

    from agent_island.version import __version__

    parser = ArgumentParser(
        "agent-island",
        usage="%(prog)s [COMMAND ...]",
        description="An alarm for coding agents. With no command, it starts the tray app.",
        epilog=_overview(),
        # With no width given, every start would import shutil to ask the terminal.
        formatter_class=partial(RawDescriptionHelpFormatter, width=HELP_COLUMNS),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.set_defaults(parser_for=build_parser)
    commands = parser.add_subparsers(metavar="COMMAND", help=SUPPRESS, prog=parser.prog)
    for name in [command] if command in COMMANDS else FOR_PEOPLE:
        text, layout = COMMANDS[name], partial(HelpFormatter, width=HELP_COLUMNS)
        about = f"{text[0].upper()}{text[1:]}."
        own = commands.add_parser(
            name, description=about, formatter_class=layout, allow_abbrev=False
        )
        if name == command and name != "hook":
            _load(name).declare(own)
    return parser


def _overview() -> str:
    groups = (
        "\n".join([f"{heading}:", *(f"  {name:<15}{text}" for name, text in group.items())])
        for heading, group in GROUPS.items()
    )
    return "\n\n".join([*groups, EXAMPLES])


def _run(arguments: list[str]) -> None:
    if arguments == ["look-back"]:  # Only the app runs it
        from agent_island.history.worker import work

        work()
        return
    word = next(iter(arguments), None)
    parser = build_parser(word)
    if word is not None and word not in COMMANDS and not word.startswith("-"):
        parser.error(_no_such_command(word))
    # argparse would drop a later `--` too, which belongs to the remote's own command.
    own = arguments.index("--") if word == "remote" and "--" in arguments else len(arguments)
    args = parser.parse_args(arguments[:own])
    args.command = arguments[own + 1 :]
    if word in COMMANDS:
        _load(word).run(args)
    else:
        from agent_island.cli.start import run_app

        run_app()


def _no_such_command(word: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word[:40].lower(), FOR_PEOPLE, n=1, cutoff=0.74)
    hint = f"did you mean {close[0]}?" if close else "`agent-island --help` lists them"
    return f"there is no command {word[:40]!r}; {hint}"


def _load(name: str) -> "Command":
    match name:
        case "serve" | "demo":
            from agent_island.cli.start import COMMANDS as OWN
        case "ls":
            from agent_island.cli.listing import COMMANDS as OWN
        case "status":
            from agent_island.cli.status import COMMANDS as OWN
        case "completion":
            from agent_island.cli.completion import COMMANDS as OWN
        case "watch" | "queue" | "dismiss" | "snooze" | "quit":
            from agent_island.cli.alarm import COMMANDS as OWN
        case "open" | "compact" | "cancel":
            from agent_island.cli.actions import COMMANDS as OWN
        case "why":
            from agent_island.cli.why import COMMANDS as OWN
        case "show":
            from agent_island.cli.show import COMMANDS as OWN
        case "search":
            from agent_island.cli.search import COMMANDS as OWN
        case "usage":
            from agent_island.cli.usage import COMMANDS as OWN
        case "workflow":
            from agent_island.cli.workflow import COMMANDS as OWN
        case "send" | "agents" | "deregister" | "auto-continue" | "audit":
            from agent_island.cli.warden import COMMANDS as OWN
        case "peers" | "pair" | "unpair" | "push":
            from agent_island.cli.peers import COMMANDS as OWN
        case "remote":
            from agent_island.cli.remote import COMMANDS as OWN
        case "mcp":
            from agent_island.cli.mcp import COMMANDS as OWN
        case "setup":
            from agent_island.cli.setup import COMMANDS as OWN
        case "config":
            from agent_island.cli.config import COMMANDS as OWN
        case "doctor":
            from agent_island.cli.doctor import COMMANDS as OWN
    return OWN[name]
