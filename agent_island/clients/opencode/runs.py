"""OpenCode's processes, and what they tell of who gave a prompt."""

from collections.abc import Mapping, Sequence

from agent_island.clients.client import Client
from agent_island.core.digest import Digest
from agent_island.core.owners import Run
from agent_island.core.session import Origin, Tier
from agent_island.machine.runs import Runs

SERVERS = {"serve", "web", "acp"}
HEADLESS = {"run", "github"}
COMMAND_WITHIN = 4  # Its subcommand is among this many first arguments


def runs_of(client: Client, home: str) -> Runs:
    def described(run: Run, variables: Mapping[str, str]) -> Run | None:
        words = set(run.arguments[:COMMAND_WITHIN])
        if not client.uses_home(variables, home):
            return None
        if "--fork" in run.arguments:  # The session that it names is only copied
            run = run._replace(arguments=())
        if words & HEADLESS:
            return run._replace(is_headless=True)
        return run._replace(is_headless=False, is_server=bool(words & SERVERS) or run.is_headless)

    return Runs(client.program, ("HOME", "USERPROFILE", client.home_variable), described)


def origin_of(runs: Sequence[Run], digest: Digest, at: float, prompt: str) -> Origin:
    """`opencode run` marks only a session that it begins, and that stays if a person takes over."""
    header = digest.header
    if header.tier is Tier.SUBAGENT:
        return Origin.OTHER
    there = [run for run in runs if run.may_have_written(header.cwd, at)]
    headless = [run for run in there if run.is_headless]
    words = prompt.strip('"')
    is_given = any(run.names(header.session_id) or words in run.arguments for run in headless)
    if is_given or (there and there == headless):
        return Origin.HEADLESS
    is_taken_over = there and digest.turn.active_at
    return Origin.PERSON if header.tier is Tier.INTERACTIVE or is_taken_over else Origin.HEADLESS
