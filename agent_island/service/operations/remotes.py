"""Operations for commands about the remotes, whose links only the app has."""

from agent_island.core.fields import text
from agent_island.core.wire import Json, row
from agent_island.core.wording import state_text
from agent_island.link.values import encode_value
from agent_island.service.operations.request import Request
from agent_island.service.service import Service


async def remotes(service: Service, request: Request) -> Json:
    """The state of each link, after reading the remotes that a command may just have saved."""
    await service.remotes.reload(retry=text(request.params.get("retry")))
    listed = service.remotes.listed()
    return {one.target.name: {"link": one.state, "detail": one.detail} for one in listed}


async def page(service: Service, request: Request) -> Json:
    session, before = service.engine.find(request.text("name")), text(request.params.get("before"))
    found = await service.read_history(session, lambda history: history.page(before))
    return {"row": row(session), "state": state_text(session), "page": encode_value(found)}


async def runs(service: Service, request: Request) -> Json:
    session = service.engine.find(request.text("name"))
    return {"runs": encode_value(await service.workflow_runs(session))}
