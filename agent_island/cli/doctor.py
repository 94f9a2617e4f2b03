"""`doctor`."""

from argparse import Namespace
from dataclasses import fields

from agent_island.cli.arguments import Command, add_json
from agent_island.cli.link import ask_if_running
from agent_island.cli.output import emit, say
from agent_island.core.errors import IslandError
from agent_island.service.app_facts import AppFacts
from agent_island.service.doctor import checks
from agent_island.store.places import Places

MARKS = {True: "ok", False: "FIX", None: "-"}


def run_doctor(args: Namespace) -> None:
    found = checks(Places.from_environment(), _app_facts())
    if args.json:
        emit({"checks": [check._asdict() for check in found]})
        return
    width = max(len(check.name) for check in found)
    for check in found:
        say(f"{MARKS[check.ok]:<3}  {check.name:<{width}}  {check.detail}")
        if check.remedy:
            say(f"{'':<3}  {'':<{width}}  {check.remedy}")


def _app_facts() -> AppFacts | None:
    try:
        reply = ask_if_running("facts")
    except IslandError as error:
        return AppFacts("unknown", None, [str(error)], {})
    if reply is None:
        return None
    return AppFacts(**{one.name: reply[one.name] for one in fields(AppFacts) if one.name in reply})


COMMANDS = {
    "doctor": Command(add_json, run_doctor),
}
