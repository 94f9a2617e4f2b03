import json
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from agent_island.history import prices, totals
from agent_island.history.ledger import accounts
from agent_island.history.shelves import Shelves
from agent_island.store.usage_cache import FILE_NAME
from agent_island.transcripts import tally
from tests.support.instance import ask, island
from tests.support.places import read_settings, save_setting

DAY_S = 86_400
MILLION = 1_000_000
OPUS = "claude-opus-5-6"


@pytest.fixture
def added_up(places):
    def add_up(by=None, since=0.0):
        shelves = Shelves(places, read_settings(places.config_file).settings)
        found = accounts(places, shelves, since, lambda done: None)
        assert shelves.problems == []
        return totals.totals(found, by) if by else totals.total(found)

    return add_up


def spend(session, model=OPUS, call_id=None, words="Hi", **usage):
    record = session.assistant({"type": "text", "text": words}, "end_turn")
    record["message"] |= {"model": model, "usage": usage} | ({"id": call_id} if call_id else {})
    return session.append(record)


def record(thread, call_id, model="gpt-6.2-sol", **usage):
    payload = {"response_id": call_id, "model": model, "usage": usage}
    return thread.append(thread.record("token_usage_record", payload))


def count(thread, total, **usage):
    info = {"last_token_usage": usage, "total_token_usage": {"total_tokens": total}}
    return thread.append(thread.event("token_count", info=info))


def test_a_call_counts_once_with_its_largest_figures_and_where_it_was_made(claude, added_up):
    first = claude().prompt()
    spend(spend(first, call_id="a", output_tokens=1), call_id="a", output_tokens=70)
    fork = claude(forkedFrom={"sessionId": first.id}).prompt()
    spend(fork, call_id="a", output_tokens=70).fields.pop("forkedFrom")
    spend(fork, output_tokens=5)

    assert {key: one.output for key, one in added_up("session").items()} == {
        first.id: 70,
        fork.id: 5,
    }
    first.path.unlink()
    assert added_up().output == 75


def test_a_session_includes_its_subagents_however_old_it_is(codex, claude, added_up):
    root = codex("/srv/root", ago_s=50 * DAY_S).prompt()
    child = root.spawn()
    child.now, child.cwd = time.time, "/srv/worktree"
    record(child.spawn(), "deep", input_tokens=7)
    os.utime(root.path, (root.now(),) * 2)
    lead = claude("/srv/lead").prompt()
    lead.new_tokens = lead.tokens = 1
    spend(lead.spawn().prompt(), input_tokens=20)

    recent = time.time() - DAY_S
    assert {key: one.input for key, one in added_up("session", recent).items()} == {
        root.id: 7,
        lead.id: 21,
    }
    assert added_up("folder", recent).keys() == {"/srv/root", "/srv/lead"}


def test_codexs_counts_stand_in_only_for_turns_with_no_record(codex, added_up):
    thread = codex().prompt()
    thread.append(thread.record("turn_context", {"model": "gpt-5.2-codex"}))
    count(count(thread, 100, input_tokens=100), 100, input_tokens=100)
    count(
        record(thread.prompt(), "a", input_tokens=30, cached_input_tokens=10), 130, input_tokens=30
    )
    count(count(thread.prompt(), 130, input_tokens=30), 134, input_tokens=4)
    count(thread, 258_400, input_tokens=0, total_tokens=258_400)

    assert {key: one[:2] for key, one in added_up("model").items()} == {
        "gpt-5.2-codex": (104, 0),
        "gpt-6.2-sol": (20, 10),
    }


def test_a_total_that_starts_again_after_a_resume_counts_again(codex, added_up):
    thread = codex(ago_s=60)
    count(count(thread, 100, input_tokens=100), 200, input_tokens=100)
    thread.now = time.time
    count(thread, 100, input_tokens=100)
    shutil.copy(thread.path, thread.path.with_suffix(".copy.jsonl"))

    assert added_up().input == 300


def test_turns_that_an_old_fork_replays_do_not_count(codex, added_up):
    fork = codex(id="019dbc03-79de-7d53-8196-3167d9a32762", forked_from_id="parent")
    for turn, total in (("019dbc02-0000", 900), ("019dbc04-0000", 905)):
        fork.append(fork.event("task_started", turn_id=f"{turn}-7893-9d13-9b24a7db0ace"))
        count(fork, total, input_tokens=total % 900 or 900)

    assert added_up().input == 5


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"input_tokens": MILLION, "output_tokens": MILLION}, 24),
        ({"cache_read_input_tokens": MILLION}, 0.2),
        ({"cache_creation_input_tokens": MILLION, "cache_creation": {}}, 5),
        (
            {
                "cache_creation_input_tokens": 2 * MILLION,
                "cache_creation": {"ephemeral_1h_input_tokens": MILLION},
            },
            13,
        ),
        ({"input_tokens": MILLION, "speed": "fast"}, 8),
        ({"input_tokens": MILLION, "inference_geo": "us"}, 4.4),
        (
            {
                "input_tokens": MILLION,
                "iterations": [
                    {
                        "type": "advisor_message",
                        "model": "claude-sonnet-5-6",
                        "input_tokens": MILLION,
                    }
                ],
            },
            6,
        ),
    ],
)
def test_claude_codes_own_prices_hold(claude, added_up, usage, dollars):
    spend(claude().prompt(), **{"input_tokens": 0} | usage)

    assert added_up().cost_usd == pytest.approx(dollars)


def test_a_long_context_reprices_its_whole_call_and_no_other(codex, added_up):
    record(record(codex(), "a", input_tokens=272_000), "b", input_tokens=272_001)

    assert added_up().cost_usd == pytest.approx((272_000 * 2 + 272_001 * 4) / MILLION)


def test_our_table_serves_for_what_the_package_lacks(claude, added_up, monkeypatch):
    monkeypatch.setitem(prices.OUR_RATES, "newest-1", (3, 0, 0, 0, 0))
    spend(claude().prompt(), "gateway/newest-1[1m]", input_tokens=MILLION)

    assert added_up().cost_usd == 3


def test_tokens_of_an_unknown_model_are_explained_in_words(claude, codex):
    codex().prompt().usage(5_000)
    said = island("usage").stdout
    assert "5k tokens have no price, because their model is not known." in said
    assert "`prices`" not in said

    spend(claude().prompt(), "home-1.5", input_tokens=2_000)
    said = island("usage").stdout
    assert "7k tokens have no price: home-1.5, and a model that is not known." in said
    assert "`prices`" in said


def test_a_model_with_no_price_is_unpriced_until_it_is_given_one(claude, added_up, places):
    spend(claude().prompt(), "home-1.5", input_tokens=MILLION, output_tokens=9)
    assert (added_up().cost_usd, added_up().unpriced) == (None, MILLION + 9)
    assert "no price: home-1.5" in island("usage").stdout

    assert island("config", "set", 'prices."home-1.5".input', "0.5").returncode == 0
    save_setting(places.config_file, f"prices.{OPUS}.input", 1)
    spend(claude().prompt(), input_tokens=MILLION, output_tokens=MILLION)

    assert (added_up().cost_usd, added_up().unpriced) == (0.5 + 1 + 20, 9)


def test_the_period_is_exact_and_days_are_local(claude, added_up):
    for ago_s in (2 * DAY_S, 61, 59):
        spend(claude(ago_s=ago_s).prompt(), input_tokens=ago_s)

    assert added_up(since=time.time() - 60.9).input == 59
    assert next(iter(added_up("day"))) == time.strftime(
        "%Y-%m-%d", time.localtime(time.time() - 2 * DAY_S)
    )


def test_no_line_is_lost_to_the_faster_parser(claude, added_up):
    session = spend(claude().prompt(), words="half \ud83d", input_tokens=1)
    line = json.dumps(session.assistant({"type": "text", "text": "?"}, None)).encode()
    session.append(b"not JSON\n", line.replace(b"?", b"\xff") + b"\r\n", line[:-9])

    assert added_up().input == 1 + session.new_tokens


def test_a_grown_or_rewritten_transcript_gives_what_a_fresh_count_gives(
    codex, added_up, places, monkeypatch
):
    monkeypatch.setattr(tally, "BOOKMARKED_FROM_BYTES", 0)
    thread, dice = codex().prompt(), random.Random(1)
    thread.append(thread.record("turn_context", {"model": "gpt-5.2-codex"}))
    for step in range(1, 30):
        data = thread.path.read_bytes()
        match dice.choice(["count", "count", "record", "turn", "change", "cut"]):
            case "count":
                count(thread, step, input_tokens=100)
            case "record":
                record(thread, str(step), input_tokens=100)
            case "turn":
                thread.prompt()
            case "change":
                thread.path.write_bytes(data.replace(b":100}", b":200}", 1) + b"\n")
            case "cut":
                thread.path.write_bytes(data[: data.rfind(b"\n", 0, -1) + 1] or data)
        kept = added_up("model")
        shutil.move(places.state_dir, aside := places.state_dir.with_name("aside"))
        assert added_up("model") == kept
        shutil.rmtree(places.state_dir)
        shutil.move(aside, places.state_dir)
    assert kept


def test_the_cache_holds_no_text_and_no_damage_to_it_changes_a_result(claude, added_up, places):
    for number in range(30):
        spend(claude().prompt("my private prompt"), words="my private reply", input_tokens=number)
    right, path, dice = added_up("session"), places.state_dir / FILE_NAME, random.Random(1)
    whole = path.read_bytes()
    assert b"private" not in whole

    for _ in range(40):
        damaged = bytearray(whole[: dice.choice([len(whole)] * 3 + [0, 50, 5_000])])
        for _ in range(20 if damaged else 0):
            damaged[dice.randrange(len(damaged))] = dice.randrange(256)
        path.write_bytes(damaged)
        assert added_up("session") == right
    path.unlink(missing_ok=True)
    path.mkdir()
    assert added_up("session") == right


def test_the_cache_forgets_a_transcript_that_is_deleted(claude, added_up, places):
    session, path = spend(claude().prompt(), input_tokens=1), places.state_dir / FILE_NAME
    added_up()
    assert session.id.encode() in path.read_bytes()

    session.path.unlink()
    added_up()

    assert session.id.encode() not in path.read_bytes()


def test_a_second_run_reads_no_transcript_and_loads_no_prices(claude, added_up, monkeypatch):
    session = spend(claude().prompt(), input_tokens=1)
    first = added_up()
    with monkeypatch.context() as patched:
        patched.delattr(tally, "tally")
        assert added_up() == first

    spend(session, input_tokens=1)
    check = "main(['usage']); sys.exit('genai_prices' in sys.modules)"
    code = f"import sys; from agent_island.cli.main import main; {check}"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode
        == 0
    )


def test_the_command_gives_rows_and_a_total(claude):
    assert ask("usage")["total"]["costUsd"] is None
    session = spend(claude("/srv/web").prompt("Tidy up"), input_tokens=MILLION, output_tokens=0)
    amounts = {"inputTokens": MILLION, "cacheReadTokens": 0, "cacheWriteTokens": 0}
    amounts |= {"outputTokens": 0, "costUsd": 4.0, "unpricedTokens": 0}

    assert ask("usage", "--by", "session") == {
        "rows": [{"key": session.id, **amounts}],
        "total": amounts,
    }
    printed = island("usage", "--by", "session").stdout
    assert all(words in printed for words in ("web-", "$4.00", "Tidy up", "estimate at API prices"))
