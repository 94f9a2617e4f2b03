"""The files of Gemini CLI and Copilot CLI, through their readers, displays and totals."""

import json

from fuzz.homes import check_next_turn, check_shown, check_summed, sessions_in
from fuzz.oracles import LoggedFaults
from fuzz.samples import copilot_events, gemini_chat
from fuzz.values import edited, words_of


def prepare():
    writers, logged = {"gemini": gemini_chat(), "copilot": copilot_events()}, LoggedFaults()
    words = {client: words_of(f"clients/{client}/*.py") for client in writers}
    stories = {
        client: list(map(json.loads, one.path.read_bytes().splitlines()))
        for client, one in writers.items()
    }

    def write(client, records):
        lines = (json.dumps(one, separators=(",", ":")) + "\n" for one in records)
        writers[client].path.write_text("".join(lines))

    def check(source):
        client = source.PickValueInList(list(writers))
        header, *story = stories[client]
        # A header says whose the file is, so only under its own must the next turn be seen.
        if keeps_header := source.ConsumeIntInRange(0, 7):
            write(client, [header, *edited(source, story, words[client])])
        else:
            write(client, edited(source, [header], words[client]) + story[:6])
        for session in sessions_in(client).values():
            check_shown(session, source.ConsumeIntInRange(2, 8))
        check_summed(client)
        if keeps_header:
            check_next_turn(client, writers[client])
        assert not logged.faults, logged.faults[0]

    return check
