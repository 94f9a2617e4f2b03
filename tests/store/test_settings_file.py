import pytest

from agent_island.core.errors import IslandError
from agent_island.core.settings import Settings
from agent_island.store.settings_file import load_settings, save_setting

CLEAN = (
    "# Mine\n[alarm]\nsubagents = true # Loud\n\n[watch]\nextra_codex_homes = ['C:\\Users\\Zoë']\n"
)
READ = Settings(subagents=True, extra_codex_homes=("C:\\Users\\Zoë",))


@pytest.fixture
def path(places):
    places.config_file.parent.mkdir()
    return places.config_file


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.rstrip().encode(),
        CLEAN.replace("\n", " \t\n\n").encode(),
        "alarm.subagents = true # Loud\nwatch = {extra_codex_homes = ['C:\\Users\\Zoë']}".encode(),
    ],
    ids=["clean", "BOM", "CRLF", "no last newline", "padded", "dotted and inline"],
)
def test_a_file_as_people_save_it_is_read_and_keeps_its_comments(path, data):
    path.write_bytes(data)
    assert load_settings(path) == READ

    save_setting(path, "alarm.volume", 30)
    assert (load_settings(path).volume, load_settings(path).extra_codex_homes) == (
        30,
        READ.extra_codex_homes,
    )
    assert b"# Loud" in path.read_bytes()
    assert (b"\r\n" in path.read_bytes()) == (b"\r\n" in data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[alarm]\nsubagents = \n", "line 2"),
        (b"[alarm]\nsubagents = 'yes'\n", "alarm.subagents must be true or false"),
        (b"[alarm]\nsubagent = true\n", "did you mean alarm.subagents"),
        (b"subagents = true\n", "did you mean alarm.subagents"),
        (b"[usage_warnings]\ncontext_tokens = -1\n", "usage_warnings.context_tokens"),
        (b"[usage_warnings]\ncontext_tokens = true\n", "usage_warnings.context_tokens"),
        (b"[alarm]\nquiet_hours = '10pm'\n", "22:00-07:00"),
        (b'[watch]\nextra_codex_homes = ["C:\\Users"]\n', "single quotes"),
        ("[alarm]\nstyle = “banner”\n".encode(), "straight quotes"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        (b"version = '1'\n", "no quotes"),
        (b"version = 2\n", "upgrade"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
        (b"#" * (2**20 + 1), "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_its_cause_and_never_overwritten(path, data, cause):
    path.write_bytes(data)
    for attempt in (lambda: load_settings(path), lambda: save_setting(path, "alarm.sound", False)):
        with pytest.raises(IslandError, match=cause) as refusal:
            attempt()
        assert str(path) in str(refusal.value)

    assert path.read_bytes() == data


def test_a_rule_is_disabled_by_zero_or_false(path):
    path.write_text(
        "[usage_warnings]\ncontext_tokens = false\nsubagents_per_hour = 0\nautocompact_cap = 0"
    )

    assert load_settings(path) == Settings(
        context_tokens=0, subagents_per_hour=0, autocompact_cap=False
    )


def test_a_muted_folder_may_start_at_home(path, home):
    path.write_text("alarm.muted_folders = ['~/lab']")

    assert load_settings(path).muted_folders == (f"{home}/lab",)


def test_an_all_default_file_is_never_written(path):
    save_setting(path, "alarm.subagents", False)
    assert not path.exists()

    save_setting(path, "alarm.subagents", True)
    assert path.read_text() == "version = 1\n\n[alarm]\nsubagents = true\n"
    save_setting(path, "alarm.subagents", False)
    assert not path.exists()


def test_the_first_releases_file_still_opens_whole(path, request):
    saved = load_settings(request.path.with_name("config-1.toml"))

    assert (saved.style, saved.muted_folders, saved.context_tokens) == ("banner", ("/srv/lab",), 0)
    assert (saved.port, saved.push_after_seconds, saved.file_events) == (25_000, 300, False)
