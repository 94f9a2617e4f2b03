"""What is shown of one wait: the whole request, or the end of the reply."""

from functools import partial
from typing import NamedTuple

from agent_island.core import wording
from agent_island.core.answers import Offer, has_request
from agent_island.core.errors import IslandError
from agent_island.core.requests import Option, Question, Questions, Request
from agent_island.core.session import Reason, Session, Wait
from agent_island.loop.off_loop import off_loop
from agent_island.service.service import Service
from agent_island.ui.rendering.allowance import CUT, Allowance
from agent_island.ui.rendering.parts import Part, Span, Table, paragraph, spelled_out
from agent_island.ui.theme import Type
from agent_island.ui.words import sentence

RENDER_LIMIT_S = 10.0
MAX_OPTIONS, MAX_QUESTION_CHARS = 20, 8_000  # Of one question, which is laid out in one go
NOT_KNOWN = "What it asks is not known for certain. Open the session to see it."
ONLY_A_PREVIEW = "This is only a preview. Open the session to see all of it."
NOT_ALL_SHOWN = "Not all of it can be shown, so it can be accepted only in the session."
SECRETS_HIDE_SOME = "Show its secrets to allow it from here."


class Brief(NamedTuple):
    parts: tuple[Part, ...] = ()
    note: str | None = None  # What is missing from it
    request: Request | None = None  # Set if that is what the parts show
    has_secrets: bool = False
    is_cut: bool = False
    is_read_from_end: bool = False
    offer: Offer | None = None  # Set if that request can be answered from here
    may_accept: bool = False  # All that a yes would allow can be seen
    grant: str | None = None  # What Always allow would grant, ready to be shown
    questions: tuple[Question, ...] = ()  # The offer's, ready to be shown
    obstacle: str | None = None  # Why there is no offer, or no yes


def preview_brief(wait: Wait, now: float, note: str | None = None) -> Brief:
    """Shown until the full brief has been read, and in its place if that fails."""
    words = wording.wait_text(wait, now)
    return Brief(tuple(paragraph(Span(words, Type.LARGE)) if words else ()), note)


async def full_brief(service: Service, session: Session, wait: Wait, *, reveals: bool) -> Brief:
    try:
        may_answer = service.offers_answers(session) and has_request(session)
        offer = await service.offer_of(session) if may_answer else None
    except IslandError as error:
        brief = await _brief(service, session, wait, None, reveals)
        return brief._replace(obstacle=sentence(str(error)))
    return await _brief(service, session, wait, offer, reveals)


async def _brief(
    service: Service, session: Session, wait: Wait, offer: Offer | None, reveals: bool
) -> Brief:
    now = service.clock.wall()
    try:
        request = offer.request if offer else await service.request_of(session)
        if request or wait.reply:
            render = partial(_rendered, session, wait, request, reveals, now)
            brief = await off_loop("setting the text", render, RENDER_LIMIT_S)
            return _with_offer(brief, offer, reveals) if offer else brief
    except IslandError as error:
        return preview_brief(wait, now, f"This is only a preview. {sentence(str(error))}")
    if wait.ask and not session.peer:
        return preview_brief(wait, now, ONLY_A_PREVIEW if wait.text else NOT_KNOWN)
    return preview_brief(wait, now)


def _rendered(
    session: Session, wait: Wait, request: Request | None, reveals: bool, now: float
) -> Brief:
    """Blocks, and loads the parser and the lexers."""
    from agent_island.ui.rendering.markdown import markdown_parts
    from agent_island.ui.rendering.requests import request_parts

    allowed, parts = Allowance(reveals=reveals), list[Part]()
    is_finished = wait.reason is Reason.TURN_FINISHED
    if is_finished or wait.is_message:
        parts += markdown_parts(allowed.text(wait.reply))
    elif wait.reason is Reason.ERROR:
        limit = wording.limit_text(wait, now)
        parts += paragraph(Span(limit, Type.LARGE)) if limit else ()
        parts += paragraph(Span(allowed.text(wait.reply)))
    if request:
        parts += request_parts(request, session.cwd, allowed)
    note = CUT if allowed.is_cut else None
    return Brief(tuple(parts), note, request, allowed.has_secrets, allowed.is_cut, is_finished)


def _with_offer(brief: Brief, offer: Offer, reveals: bool) -> Brief:
    allowed = Allowance(reveals=reveals)
    grant = offer.grant and spelled_out(allowed.text(offer.grant), Type.CODE)
    brief = brief._replace(offer=offer, has_secrets=brief.has_secrets or allowed.has_secrets)
    asked = offer.request.questions if isinstance(offer.request, Questions) else ()
    has_cut_table = any(isinstance(part, Table) and part.is_cut for part in brief.parts)
    if brief.is_cut or has_cut_table or any(map(_is_too_long, asked)):
        return brief._replace(obstacle=NOT_ALL_SHOWN)
    if brief.has_secrets and not (reveals or asked):
        return brief._replace(obstacle=SECRETS_HIDE_SOME)
    shown = tuple(_as_shown(question, allowed) for question in asked)
    return brief._replace(may_accept=True, grant=grant, questions=shown)


def _is_too_long(question: Question) -> bool:
    texts = question.text, question.about, *(part for one in question.options for part in one)
    chars = sum(map(len, filter(None, texts)))
    return len(question.options) > MAX_OPTIONS or chars > MAX_QUESTION_CHARS


def _as_shown(question: Question, allowed: Allowance) -> Question:
    def shown(text: str | None) -> str:
        return spelled_out(allowed.text(text))

    options = tuple(Option(*map(shown, option)) for option in question.options)
    return question._replace(
        text=shown(question.text), about=shown(question.about), options=options
    )
