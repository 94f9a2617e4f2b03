"""The files of Gemini CLI and Copilot CLI, through their readers, displays and totals."""

import json
import time
from collections import Counter
from functools import partial
from itertools import chain

from agent_island.clients.copilot import display as copilot_display
from agent_island.clients.copilot import reader as copilot_reader
from agent_island.clients.gemini import display as gemini_display
from agent_island.clients.gemini import reader as gemini_reader
from agent_island.disk.lines import Line
from agent_island.transcripts.decoder import Decoder
from fuzz.homes import check_next_turn, check_passages, check_shown, check_summed, sessions_in
from fuzz.oracles import LoggedFaults, check_times
from fuzz.samples import copilot_events, gemini_chat
from fuzz.values import edited, extremes, misshapen, mutated, words_of

READERS = {"gemini": gemini_reader, "copilot": copilot_reader}
SINGLE_RECORDS = 20  # For each input. They cost far less than a home


def prepare():
    writers, logged = {"gemini": gemini_chat(), "copilot": copilot_events()}, LoggedFaults()
    words = {client: words_of(f"clients/{client}/*.py") for client in writers}
    stories = {
        client: list(map(json.loads, one.path.read_bytes().splitlines()))
        for client, one in writers.items()
    }

    root = sessions_in("copilot")[writers["copilot"].id]
    displays = {
        "gemini": gemini_display.passages,
        "copilot": partial(copilot_display.passages_of, root),
    }

    def check_record(client, at, record):
        decoder = Decoder(READERS[client], "id", Counter())
        decoder.add(decoder.blank(), Line(0, 1, json.dumps(record).encode()), time.time())
        check_times(decoder.reading(record, decoder.blank().header))
        check_passages(displays[client](record, reversed(stories[client][max(at - 3, 0) : at])))
        assert not logged.faults, logged.faults[0]

    for client, story in stories.items():
        for at, record in enumerate(story):
            for odd in chain(misshapen(record), extremes(record)):
                check_record(client, at, odd)

    def write(client, records):
        lines = (json.dumps(one, separators=(",", ":")) + "\n" for one in records)
        writers[client].path.write_text("".join(lines))

    def check(source):
        client = source.PickValueInList(list(writers))
        for _ in range(SINGLE_RECORDS):
            at = source.ConsumeIntInRange(0, len(stories[client]) - 1)
            check_record(client, at, mutated(source, stories[client][at], words[client]))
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
