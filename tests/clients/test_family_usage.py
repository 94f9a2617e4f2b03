"""What a session and all its descendants have used in the last hour, and whether they work."""

import pytest

from agent_island.core.settings import Settings
from agent_island.core.wire import row
from agent_island.demo.writers import ClaudeSession, CodexThread
from agent_island.transcripts import first_read
from tests.support.looking import ago, look, seen

USAGE = {"input_tokens": 5, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 9_000}


@pytest.fixture
def claude(places):
    return ClaudeSession(places.claude_home, now=ago(30)).prompt().status("busy")


@pytest.fixture
def codex(places):
    return CodexThread(places.codex_home, now=ago(30), cli_version="0.144.0").prompt()


def line(session, call_id, output=0, words="Yes", usage=USAGE, **fields):
    record = session.assistant({"type": "text", "text": words}, None, **fields)
    record["message"] |= {"id": call_id, "usage": usage | {"output_tokens": output}}
    return record


def count(thread, total, given=1_000, cached=900, output=10):
    last = {"input_tokens": given, "cached_input_tokens": cached, "output_tokens": output}
    info = {"last_token_usage": last, "total_token_usage": {"total_tokens": total}}
    return thread.event("token_count", info=info)


def workflow_agent(root, name):
    agent = ClaudeSession(root.home, now=root.now, **root.fields, isSidechain=True, agentId=name)
    agent.path = agent.path.parent / "workflows" / "wf_1" / agent.path.name
    agent.path.parent.mkdir(parents=True, exist_ok=True)
    return agent.prompt()


def test_a_call_counts_once_at_its_largest_and_without_what_the_cache_gave(claude):
    claude.append(line(claude, "a", 1), line(claude, "a", 50), line(claude, "b", 20))
    claude.append(*(line(claude, f"c{n}", usage={}) for n in range(30)), line(claude, "a", 50))

    assert seen(claude).usage.tokens_1h == 105 + 50 + 105 + 20


def test_an_advisors_tokens_are_added(claude):
    advice = {"type": "advisor_message", "input_tokens": 1_000, "output_tokens": 7}
    claude.append(line(claude, "a", usage=USAGE | {"iterations": [advice, {"type": "message"}]}))

    assert seen(claude).usage.tokens_1h == 105 + 1_007


def test_what_is_old_or_copied_counts_for_nothing(places):
    root = ClaudeSession(places.claude_home, now=ago(3_700)).prompt().status("busy")
    root.append(line(root, "old"))
    root.now, root.new_tokens = ago(30), 0
    root.append(line(root, "forked", forkedFrom={"sessionId": "other"}), line(root, "own"))
    child = root.spawn().prompt()
    child.append(line(child, "own"), line(child, "the child's", 1))

    assert (seen(root).usage.tokens_1h, seen(child).usage.tokens_1h) == (105 + 106, 106)


def test_codexs_counts_are_taken_only_when_the_total_moves_and_until_it_has_records(codex):
    codex.append(count(codex, 1_010), count(codex, 1_010), count(codex, 2_020))
    codex.append(count(codex, 272_000, 0, 0, 0))  # Made up for an overflow
    usage = {"input_tokens": 50, "output_tokens": 5}
    record = codex.record("token_usage_record", {"response_id": "a", "usage": usage})
    codex.append(record, count(codex, 2_075, 50, 0, 5), record)

    assert seen(codex).usage.tokens_1h == 110 + 110 + 55


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_rates_cover_every_descendant(request, name):
    root = request.getfixturevalue(name)
    family = [root]
    for number in range(14):
        family.append(child := family[number // 2].spawn().prompt())
        if name == "claude":
            child.path.with_suffix(".meta.json").write_text(
                f'{{"toolUseId": "{child.call_id}", "spawnDepth": {1 + (number > 1)}}}'
            )
            child.call(command="ls")
        else:
            child.append(count(child, 1))
    each = 2 * ClaudeSession.new_tokens if name == "claude" else 110  # Its start is a call too
    limits = Settings(subagents_per_hour=13, tokens_per_hour=1_000)

    session = look(limits)[root.id]

    assert (session.usage.subagents_1h, session.usage.tokens_1h) == (14, 14 * each)
    assert [warning.rule for warning in session.warnings] == ["subagentsPerHour", "tokensPerHour"]
    assert (session.kin_at_work, seen(family[1]).usage.subagents_1h) == (14, 6)


def test_a_workflows_agents_count_for_tokens_and_not_as_subagents(claude):
    for number in range(50):
        agent = workflow_agent(claude, f"a{number:016x}")
        agent.append(line(agent, agent.id, 100_000))

    session = seen(claude)

    assert (session.usage.subagents_1h, session.usage.workflow_agents_1h) == (0, 50)
    assert [(one.rule, one.value) for one in session.warnings] == [("tokensPerHour", 50 * 100_105)]


def test_a_root_has_its_subagents_warning_under_that_subagents_id(claude):
    child = claude.spawn().prompt()
    child.tokens = 500_000
    child.call(command="ls")

    [warning] = row(seen(claude))["usageWarnings"]

    assert (warning["rule"], warning["sessionId"]) == ("contextTokens", child.id)


@pytest.mark.parametrize(("limit", "warns"), [(100, True), (10**6, False)])
def test_a_count_that_is_cut_short_is_unknown_and_warns_only_if_it_is_over(
    claude, monkeypatch, limit, warns
):
    monkeypatch.setattr(first_read.read_head_and_tail, "__defaults__", (first_read.Budget(9, 9),))
    claude.append(*(line(claude, f"c{number}", words="x" * 9_000) for number in range(300)))

    session = look(Settings(tokens_per_hour=limit))[claude.id]

    assert (session.usage.tokens_1h, bool(session.warnings)) == (None, warns)


def test_a_large_transcripts_last_hour_is_counted_whole(places):
    one = ClaudeSession(places.claude_home, now=ago(7_200)).prompt().status("busy")
    one.append(*(line(one, f"old{number}", words="x" * 40_000) for number in range(300)))
    one.now, one.new_tokens = ago(60), 0
    for number in range(300):
        one.append(line(one, f"new{number}", words="x" * 900)).prompt()

    assert seen(one.finish()).usage.tokens_1h == 300 * 105


def test_a_closed_sessions_tokens_are_not_counted(claude):
    claude.append(line(claude, "a")).status_path.unlink()

    assert seen(claude).usage.tokens_1h is None


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_after_esc_a_session_works_for_as_long_as_a_descendant_does(request, name):
    root = request.getfixturevalue(name)
    child = root.spawn().prompt()
    root.interrupt()
    assert (seen(root).state, seen(root).has_open_turn) == ("working", False)

    child.interrupt()

    assert seen(root).state == "idle"


def test_a_subagent_with_no_end_is_over_once_its_session_has_come_to_rest(claude):
    child = claude.spawn().prompt()
    claude.interrupt().now = ago(5)

    claude.status("idle")

    assert (seen(claude).state, seen(child).state) == ("idle", "idle")


def test_where_no_process_vouches_for_it_a_silent_subagent_keeps_nothing_working(places):
    root = CodexThread(places.codex_home, now=ago(900), cli_version="0.144.0").prompt()
    root.spawn().prompt()

    assert seen(root.interrupt()).state == "idle"


def failed(task_id, summary='Dynamic workflow "audit" failed: No yak'):
    tags = f"<task-id>{task_id}</task-id><status>failed</status><summary>{summary}</summary>"
    return f"<task-notification>{tags}</task-notification>"


def launch(session, task_id):
    outcome = {"status": "async_launched", "taskId": task_id, "taskType": "local_workflow"}
    return session.result(session.call("Workflow"), **outcome).finish(pendingWorkflowCount=1)


def test_the_turn_that_hears_of_a_failed_workflow_rings_as_failed_and_the_next_does_not(claude):
    launch(claude, "w1").prompt(failed("w1"), "task_notification").finish("It broke.")
    wait = seen(claude).wait
    assert (wait.reason, wait.text) == ("error", 'Dynamic workflow "audit" failed: No yak')

    assert seen(claude.prompt("Never mind").finish()).wait.reason == "turn_finished"


def test_a_failed_workflow_that_is_run_again_or_a_failed_command_is_no_error(claude):
    launch(claude, "w1").prompt(failed("w1"), "task_notification")
    launch(claude, "w2").prompt(failed("w2").replace("failed", "completed"), "task_notification")
    assert seen(claude.finish()).wait.reason == "turn_finished"

    claude.prompt(failed("b1", 'Background command "make" failed'), "task_notification")
    assert seen(claude.finish()).wait.reason == "turn_finished"


def test_a_large_rollouts_count_from_before_the_hour_is_not_taken_again_within_it(places):
    thread = CodexThread(places.codex_home, now=ago(7_200), cli_version="0.144.0").prompt()
    thread.append(*(count(thread, total) for total in range(1, 600)))
    thread.now = ago(60)
    thread.append(count(thread, 599), count(thread, 600), count(thread, 601))

    assert thread.path.stat().st_size > first_read.WHOLE_FILE_BYTES
    assert seen(thread).usage.tokens_1h == 110 + 110
