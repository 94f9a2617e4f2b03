"""Searches and totals, through the real worker, against the record of this machine."""

import asyncio
from collections import Counter
from contextlib import suppress

MAX_HITS = 1_000


async def check_lookups(lookups, record, topic):
    await _give_up_a_search(lookups, topic)
    await asyncio.gather(_check_search(lookups, record, topic), _check_totals(lookups, record))


async def _check_search(lookups, record, topic):
    found = Counter()

    def on_match(session, hit):
        found[topic, session.session_id] += topic in hit.text

    searched = await lookups.search(topic.upper(), MAX_HITS, on_match, _ignore, all_tiers=False)
    said = {key: count for key, count in record.topics.items() if key[0] == topic}
    assert said
    assert (dict(found), searched.has_more, searched.problems) == (said, False, ())


async def _check_totals(lookups, record):
    costs = await lookups.costs(list(record.tokens), _ignore)
    assert {key: amounts.tokens for key, amounts in costs.items()} == dict(record.tokens)
    overview = await lookups.overview(0.0, _ignore)
    assert (overview.total.tokens, overview.problems) == (record.tokens.total(), ())


async def _give_up_a_search(lookups, topic):
    """At its first hit, as a person does who types on. Its worker must not be left behind."""
    search = asyncio.create_task(
        lookups.search(topic, MAX_HITS, lambda *_: search.cancel(), _ignore, all_tiers=True)
    )
    with suppress(asyncio.CancelledError):
        await search


def _ignore(done):
    pass
