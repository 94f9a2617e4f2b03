"""The app's own settings, each declared once, and the check of what a person gives for one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from agent_island.core.errors import IslandError
from agent_island.core.options import (
    ANY_NAME,
    HOURS,
    LIMIT,
    MINUTES_A_DAY,
    PERCENT_LIMIT,
    RULE,
    SWITCH,
    TEXT,
    TEXTS,
    FinishedStyle,
    Notify,
    Option,
    Scheme,
    Style,
    ValueKind,
    between,
    key_of,
    key_parts,
    one_of,
)
from agent_island.core.previews import one_line, shorten

MAX_NAMED_FAULTS = 3


def _option(key: str, default: object, kind: ValueKind) -> Any:
    return field(default=default, metadata={"option": Option(key, default, kind)})


@dataclass(frozen=True, slots=True)
class Settings:
    """The values in force. Each field declares its key in the file, its default and its kind."""

    subagents: bool = _option("alarm.subagents", False, SWITCH)
    style: Style = _option("alarm.style", Style.FULL_SCREEN, one_of(Style))
    finished_style: FinishedStyle = _option(
        "alarm.finished_style", FinishedStyle.SAME, one_of(FinishedStyle)
    )
    min_turn_seconds: int = _option("alarm.min_turn_seconds", 0, between(0, 86_400))
    stalled: bool = _option("alarm.stalled", False, SWITCH)
    screens: str = _option("alarm.screens", "all", TEXT)  # all, primary, or a screen's name
    sound: bool = _option("alarm.sound", True, SWITCH)
    volume: int = _option("alarm.volume", 70, between(0, 100))
    remind_minutes: int = _option("alarm.remind_minutes", 0, between(0, MINUTES_A_DAY))
    quiet_hours: str = _option("alarm.quiet_hours", "", HOURS)
    do_not_disturb: bool = _option("alarm.obey_do_not_disturb", True, SWITCH)
    muted_sessions: tuple[str, ...] = _option("alarm.muted_sessions", (), TEXTS)
    muted_folders: tuple[str, ...] = _option("alarm.muted_folders", (), TEXTS)
    muted_peers: tuple[str, ...] = _option("alarm.muted_peers", (), TEXTS)
    answers: bool = _option("answers.enabled", False, SWITCH)
    theme: Scheme = _option("appearance.theme", Scheme.SYSTEM, one_of(Scheme))
    context_tokens: int = _option("usage_warnings.context_tokens", 400_000, LIMIT)
    subagents_per_hour: int = _option("usage_warnings.subagents_per_hour", 40, LIMIT)
    tokens_per_hour: int = _option("usage_warnings.tokens_per_hour", 4_000_000, LIMIT)
    quota_percent: int = _option("usage_warnings.quota_percent", 90, PERCENT_LIMIT)
    notify: Notify = _option("usage_warnings.notify", Notify.ON, one_of(Notify))
    autocompact_cap: bool = _option("usage_warnings.autocompact_cap", True, RULE)
    file_events: bool = _option("watch.file_events", True, SWITCH)
    interactive_front_ends: tuple[str, ...] = _option("watch.interactive_front_ends", (), TEXTS)
    lan_discovery: bool = _option("network.lan_discovery", False, SWITCH)
    port: int = _option("network.port", 24_817, between(1_024, 65_535))
    push_after_seconds: int = _option("push.after_seconds", 120, between(1, 86_400))
    push_preview: bool = _option("push.preview", False, SWITCH)
    more_options: tuple[Option, ...] = ()  # Those that the clients declare, and the prices
    more_values: Mapping[str, object] = field(default_factory=dict)  # Theirs, if not the default

    @property
    def options(self) -> tuple[Option, ...]:
        return *(option for _, option in _FIELDS.values()), *self.more_options

    def option(self, key: str) -> Option:
        """Raises IslandError."""
        if key in _FIELDS:
            return _FIELDS[key][1]
        parts = key_parts(key)
        for option in self.more_options:
            if option.fits(parts):
                return option._replace(key=key_of(parts))
        raise IslandError(_unknown(key, list(self.as_dict())))

    def get(self, key: str) -> Any:
        return self.value_of(self.option(key))

    def value_of(self, option: Option) -> Any:
        if option.key in _FIELDS:
            return getattr(self, _FIELDS[option.key][0])
        return self.more_values.get(option.key, option.default)

    def as_dict(self) -> dict[str, object]:
        """Every setting by its key. Of a table, only the rows that were given."""
        plain = (option for option in self.options if ANY_NAME not in option.key)
        return {option.key: self.value_of(option) for option in plain} | dict(self.more_values)

    def checked(self, key: str, value: object) -> object:
        """The value as it is kept. Raises IslandError."""
        kind = self.option(key).kind
        converted = kind.convert(value)
        if converted is None:
            raise IslandError(f"{key} must be {kind.wanted}, not {shorten(repr(value), 60)}")
        return converted

    def changed(self, values: Mapping[str, object]) -> "Settings":
        """With these values, by key, which have been checked."""
        own: dict[str, Any] = {}
        more = dict(self.more_values)
        for key, value in values.items():
            option = self.option(key)
            if key in _FIELDS:
                own[_FIELDS[key][0]] = value
            elif value == option.default:
                more.pop(option.key, None)
            else:
                more[option.key] = value
        return replace(self, **own, more_values=more)


# The attribute and the option, by key.
_FIELDS: dict[str, tuple[str, Option]] = {
    each.metadata["option"].key: (each.name, each.metadata["option"])
    for each in fields(Settings)
    if each.metadata
}


def from_tables(
    defaults: Settings, tables: Mapping[str, object]
) -> tuple[Settings, dict[str, str]]:
    """The valid settings in the tables of a file, and what is wrong with each other key."""
    values: dict[str, object] = {}
    faults: dict[str, str] = {}
    for parts, value in _leaves(defaults, (), tables):
        key = key_of(parts)
        is_known = key in _FIELDS or any(option.fits(parts) for option in defaults.more_options)
        if not is_known and len(faults) >= MAX_NAMED_FAULTS:
            faults[key] = ""  # Finding the key that was meant is slow
            continue
        try:
            values[key] = defaults.checked(key, value)
        except IslandError as error:
            faults[key] = str(error)
    return defaults.changed(values), faults


def _leaves(
    defaults: Settings, above: tuple[str, ...], table: Mapping[str, object]
) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each value with its key. A table within a section is a value, unless it is declared."""
    for name, value in table.items():
        # A person may also write a whole key in quotes, as `config get` shows it.
        parts = (*above, name) if above else key_parts(name) or (name,)
        if isinstance(value, dict) and (not above or _holds_settings(defaults, parts)):
            yield from _leaves(defaults, parts, value)
        else:
            yield parts, value


def _holds_settings(defaults: Settings, parts: tuple[str, ...]) -> bool:
    return any(
        option.starts_with(parts) and len(parts) < len(key_parts(option.key))
        for option in defaults.more_options
    )


def _unknown(key: str, keys: list[str]) -> str:
    from difflib import get_close_matches

    shown = shorten(one_line(key), 80)
    close = [known for known in keys if known.endswith(f".{shown.rpartition('.')[2]}")]
    close = close or get_close_matches(shown, keys, n=1)
    hint = f"did you mean {close[0]}?" if close else "`agent-island config get` lists them"
    return f"there is no setting '{shown}'; {hint}"
