"""Codex's and Claude Code's records, status files and settings."""

import json
import time
from collections import Counter

from agent_island.clients.claude import display as claude_display
from agent_island.clients.claude import reader as claude_reader
from agent_island.clients.claude import requests as claude_requests
from agent_island.clients.claude.compaction import compaction, launch
from agent_island.clients.claude.settings import settings_file
from agent_island.clients.claude.status_file import status_file
from agent_island.clients.codex import display as codex_display
from agent_island.clients.codex import reader as codex_reader
from agent_island.clients.codex import requests as codex_requests
from agent_island.clients.codex import scripts
from agent_island.clients.registry import REMEDIES
from agent_island.core.replies import reply_end, reply_preview
from agent_island.core.roster import Roster
from agent_island.core.settings import Settings
from agent_island.core.sighting import Sighting
from agent_island.disk.lines import Line
from agent_island.transcripts.decoder import Decoder
from fuzz.oracles import LoggedFaults, check_line, check_session, check_times
from fuzz.samples import transcripts
from fuzz.values import extremes, mutated, words_of

READERS = {"codex": codex_reader, "claude": claude_reader}


def prepare():
    words, written = words_of("clients/*/*.py", "workflows/*.py", "transcripts/*.py"), transcripts()
    samples = {
        key: list(map(json.loads, one.path.read_bytes().splitlines()))
        for key, one in written.items()
    }
    status = json.loads(written["claude"].status_path.read_bytes())
    settings = {"env": {}, "autoCompactWindow": 1, "modelSettings": {"opus": {}}}
    logged = LoggedFaults()

    def read(provider, some, raw=b""):
        decoder = Decoder(READERS[provider], "id", Counter())
        digest, now = decoder.blank(), time.time()
        for number, record in enumerate(some):
            digest = decoder.add(digest, Line(number, number + 1, json.dumps(record).encode()), now)
        earlier = some[-2::-1]
        check_times(decoder.reading(some[-1], digest.header))
        claude_display.in_context(some[-1], iter(earlier), is_subagent=False)
        codex_display.in_context(some[-1], iter(earlier), samples["codex"][0])
        for call in digest.turn.calls:
            for requests in (claude_requests, codex_requests):
                requests.request_in(some[-1], call.key)
        scripts.only_call(raw.decode(errors="replace"))
        check_line(reply_preview(reply_end(raw.decode(errors="replace"))))
        decoder.add(digest, Line(0, 1, raw), now)
        roster = Roster(Settings(), REMEDIES)
        roster.see(Sighting(provider, "/home", None, digest))
        for session in roster.refresh(now).values():
            check_session(session)
        assert not logged.faults, logged.faults[0]

    for provider, all_records in samples.items():
        for at, record in enumerate(all_records):
            for extreme in extremes(record):
                read(provider, [*all_records[:at], extreme])
    for extreme in extremes(status):
        check_times(status_file(extreme, 1.0))

    def check(source):
        provider = source.PickValueInList(["codex", "claude"])
        some = [
            mutated(source, source.PickValueInList(samples[provider]), words)
            for _ in range(source.ConsumeIntInRange(1, 8))
        ]
        read(provider, some, source.ConsumeBytes(source.ConsumeIntInRange(0, 40)))
        check_times(status_file(mutated(source, status, words), 1.0))
        kept = settings_file(json.dumps(mutated(source, settings, words)).encode())
        compaction({"file": kept}, launch([], {}), source.PickValueInList(words))

    return check
