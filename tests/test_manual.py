import argparse
import json
import re
import tomllib
from functools import cache
from itertools import cycle
from pathlib import Path

import pytest

from agent_island.cli.main import COMMANDS, build_parser
from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.version import __version__

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").rglob("*.md"))
EVERY_PAGE = [*sorted(ROOT.glob("*.md")), *PAGES]
FOLDERS = (".ci", "agent_island", "benchmarks", "docs", "fuzz", "packaging", "resources", "tests")
NOT_IN_A_CLONE = {"/", "dist/", "logs/", "managed-settings.d/", "state/", "state/hooks/"}
NOT_IN_A_CLONE |= {"state/gemini-hooks/"}
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")
PAGE_OF_LAYERS = ROOT / "docs" / "contributing" / "architecture.md"


def read(path):
    return path.read_text("utf-8")


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", read(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_in(page):
    return re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"]+)', read(page))


def paths_named_in(page):
    text = re.sub(r"(?s)```console.*?```", "", read(page))  # These show other people's projects
    words = {word.rstrip(".") for word in re.findall(r"[\w./-]+", text)} - NOT_IN_A_CLONE
    starts = tuple(f"{folder}/" for folder in FOLDERS)
    return sorted(word for word in words if word.startswith(starts) or word.endswith((".py", "/")))


@cache
def project_paths():
    """A folder that holds only bytecode is what a move has left behind."""
    found = [*ROOT.glob("*.py"), *(path for name in FOLDERS for path in (ROOT / name).rglob("*"))]
    files = [path.relative_to(ROOT) for path in found if path.is_file() and path.suffix != ".pyc"]
    return {*files, *(folder for file in files for folder in file.parents)}


def flags_of(parser):
    for action in parser._actions:
        if action.option_strings and action.help == argparse.SUPPRESS:
            continue  # Only our own scripts pass it
        yield from (flag for flag in action.option_strings if flag not in ("-h", "--help"))
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield name
                yield from flags_of(inner)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_in_the_reference_with_its_flags(command):
    table = REFERENCE.partition("## Commands")[2].partition("## Places")[0]
    lines = " ".join(line for line in table.splitlines() if re.search(f"`{command}[ `]", line))
    flags = set(flags_of(build_parser(command))) - {"--version"}

    assert {flag for flag in flags if flag not in lines} == set()


def test_the_reference_has_every_setting_with_its_default_and_no_other():
    section = REFERENCE.partition("## Settings")[2]
    documented = {}
    for keys, defaults in re.findall(r"(?m)^\| (`.+?) \| (`.+?) \|", section):
        values = [json.loads(value) for value in re.findall("`(.+?)`", defaults)]
        documented |= zip(re.findall("`(.+?)`", keys), cycle(values))

    assert documented == json.loads(json.dumps(DEFAULT_SETTINGS.as_dict()))


@pytest.mark.parametrize(
    ("index", "folder"), [("README.md", "docs"), ("CONTRIBUTING.md", "docs/contributing")]
)
def test_the_pages_for_users_and_for_contributors_are_listed_apart(index, folder):
    listed = re.findall(r"(?m)^\| \[[^]]+\]\((docs/.+?)\)", read(ROOT / index))

    assert {ROOT / page for page in listed} == set((ROOT / folder).glob("*.md"))


def test_every_picture_is_shown():
    linked = {(page.parent / link).resolve() for page in EVERY_PAGE for link in links_in(page)}

    assert set((ROOT / "docs" / "images").resolve().glob("*.png")) - linked == set()


def test_the_changelog_begins_with_this_version():
    assert re.findall("(?m)^## (.+)", read(ROOT / "CHANGELOG.md"))[0] in (__version__, "Unreleased")


@pytest.mark.parametrize("page", EVERY_PAGE, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    assert [link for link in links_in(page) if not leads_somewhere(link)] == []


@pytest.mark.parametrize("page", EVERY_PAGE, ids=lambda page: page.name)
def test_every_path_exists(page):
    """A page may leave out the first folders of a path, and `ID` stands for any client."""
    missing = [
        name
        for name in paths_named_in(page)
        if not any(path.match(name.replace("/ID/", "/*/")) for path in project_paths())
    ]

    assert missing == []


def test_the_diagram_has_the_layers_of_the_import_contract():
    contracts = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    [layers] = (contract["layers"] for contract in contracts if contract["type"] == "layers")
    [diagram] = re.findall(r"(?s)```text\n(.*?)```", read(PAGE_OF_LAYERS))

    assert re.findall(r"(?m)^\w+(?: \| \w+)*", diagram) == layers
