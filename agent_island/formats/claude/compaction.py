"""Whether Claude Code compacts a session, from its settings, arguments and environment."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agent_island.core.session import Autocompact
from agent_island.core.sighting import Compaction
from agent_island.formats.fields import Record, table

DEFAULT_WINDOW_TOKENS = 400_000
SMALL_WINDOW_TOKENS = 200_000
OFF_VARIABLES = ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")
WINDOW_VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
SMALL_WINDOW_VARIABLE = "CLAUDE_CODE_DISABLE_1M_CONTEXT"
VARIABLES = (*OFF_VARIABLES, WINDOW_VARIABLE, SMALL_WINDOW_VARIABLE)


class Launch(NamedTuple):
    """What a running client was given that bears on compacting."""

    variables: Mapping[str, str]
    window: str | None
    settings: str | None


def launch(arguments: Sequence[str], environment: Mapping[str, str]) -> Launch:
    variables = {name: environment[name] for name in VARIABLES if name in environment}
    return Launch(variables, _flag(arguments, "--autocompact"), _flag(arguments, "--settings"))


def compaction(
    files: Mapping[str, Record | None], given: Launch | None, model: str | None
) -> Compaction:
    """`files` are by name, the strongest first, with None for one that could not be read."""
    readable = {name: settings for name, settings in files.items() if settings}
    variables: dict[str, tuple[object, str]] = {}
    for name, settings in readable.items():
        for variable, value in table(settings.get("env")).items():
            variables.setdefault(variable, (value, name))
    for variable, value in given.variables.items() if given else ():
        variables.setdefault(variable, (value, "its environment"))
    on = {name: where for name, (value, where) in variables.items() if _is_true(value)}

    for variable in OFF_VARIABLES:
        if variable in on:
            return Compaction(Autocompact.NONE, f"{variable} in {on[variable]}")
    stated = [
        name for name in readable if isinstance(readable[name].get("autoCompactEnabled"), bool)
    ]
    if stated and not readable[stated[0]]["autoCompactEnabled"]:
        return Compaction(Autocompact.NONE, f"autoCompactEnabled: false in {stated[0]}")

    saved = (_saved_window(settings, model) for settings in readable.values())
    windows = variables.get(WINDOW_VARIABLE, (None,))[0], given and given.window, *saved
    if next(filter(None, windows), "auto") != "auto":
        return Compaction(Autocompact.CAPPED)
    if given is None or None in files.values():
        return Compaction()
    small = SMALL_WINDOW_VARIABLE in on or "sonnet-4-6" in (model or "")
    window = SMALL_WINDOW_TOKENS if small else DEFAULT_WINDOW_TOKENS
    return Compaction(Autocompact.DEFAULT, default_window=window)


def _saved_window(settings: Record, model: str | None) -> object:
    # A key may carry a suffix, as in `claude-opus-5-6[1m]`, that the transcript leaves out.
    by_model = table(settings.get("modelSettings")).items()
    own = [table(entry) for key, entry in by_model if model in (None, key.partition("[")[0])]
    return next(filter(None, (entry.get("autoCompactWindow") for entry in (*own, settings))), None)


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("1", "true", "yes", "on")


def _flag(arguments: Sequence[str], flag: str) -> str | None:
    value = None
    for argument, following in zip(arguments, [*arguments[1:], None], strict=False):
        if argument == flag:
            value = following
        elif argument.startswith(f"{flag}="):
            value = argument.partition("=")[2]
    return value
