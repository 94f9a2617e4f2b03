"""Sending a push through apprise. Each call blocks, and no message of ours holds the address."""

import logging
from http import HTTPStatus
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.push.rules import Push

if TYPE_CHECKING:
    from apprise import NotifyBase

MAX_ADDRESS_CHARS = 1_024  # The longest secret that Windows can keep
REPLY_WAIT_S = 20.0
EXAMPLE = "ntfys://ntfy.example.org/my-topic"
PUBLIC_NTFY = "the public server ntfy.sh, where anybody who knows the topic can read them"
# A gateway says these when the service behind it has not answered.
UNSURE_STATUSES = HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT
REFUSALS: dict[int, str] = {
    HTTPStatus.TOO_MANY_REQUESTS: "the push service's limit on messages is reached; wait for it",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "it is too long for the service; switch push.preview off",
}


class UnconfirmedError(IslandError):
    """The push may have arrived, so it must not be sent again."""

    def __init__(self) -> None:
        super().__init__("the push service did not confirm it, though it may have arrived")


def checked_address(typed: str) -> str:
    """The address without the blanks and quotes that come along when it is pasted."""
    address = typed.strip("\ufeff \t\r\n").strip("\"'")
    if len(address) > MAX_ADDRESS_CHARS:
        raise IslandError(f"a push address has at most {MAX_ADDRESS_CHARS} characters; check it")
    if len(address.split()) > 1 or not address.isprintable():
        raise IslandError("give one push address, on one line and with no spaces")
    _service_at(address)
    return address


def destination(address: str) -> str:
    """Where pushes go. Only ntfy's host is named, as other services put a token in its place."""
    from apprise.plugins.ntfy import NotifyNtfy, NtfyMode

    service = _service_at(address)
    if not isinstance(service, NotifyNtfy):
        return str(service.service_name)
    if service.mode == NtfyMode.CLOUD or str(service.host).lower() == "ntfy.sh":
        return PUBLIC_NTFY
    return f"the ntfy server {service.host}" + (f":{service.port}" if service.port else "")


def send(address: str, push: Push) -> None:
    """Raises UnconfirmedError, or any other IslandError if it has certainly not arrived."""
    from apprise import Apprise, NotifyFormat

    from agent_island.push.http_outcomes import RequestFailure, recording

    service = _service_at(address)
    service.socket_read_timeout = max(service.socket_read_timeout, REPLY_WAIT_S)
    with recording() as outcomes:
        if Apprise(service).notify(push.body, push.title, body_format=NotifyFormat.TEXT):
            return
    refusals = [one for one in outcomes if isinstance(one, int) and _is_refusal(one)]
    if not outcomes or len(refusals) + outcomes.count(RequestFailure.NOT_SENT) < len(outcomes):
        raise UnconfirmedError
    if not refusals:
        raise IslandError("the push service cannot be reached; check the address and the network")
    status = refusals[-1]
    advice = "try later" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "check the address"
    raise IslandError(REFUSALS.get(status, f"the push service refused it ({status}); {advice}"))


def _is_refusal(status: int) -> bool:
    return status >= HTTPStatus.BAD_REQUEST and status not in UNSURE_STATUSES


def _service_at(address: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset
    from apprise.plugins.ntfy import NotifyNtfy, NtfyMode

    logging.getLogger("apprise").disabled = True  # It logs addresses
    # With no image, the phone fetches nothing from a third party.
    # With a time limit of its own, apprise sends on a thread that the app's exit must wait for.
    asset = AppriseAsset(
        app_id="Agent Island",
        image_url_mask="",
        image_url_logo="",
        async_mode=False,
        service_timeout=0,
    )
    if not (service := Apprise.instantiate(address, asset)):
        raise IslandError(f"apprise does not know that push address; write it like {EXAMPLE}")
    # Apprise takes a lone `nas:8080` for the topic `nas` on the public server.
    if isinstance(service, NotifyNtfy) and (
        not service.topics or (service.mode == NtfyMode.CLOUD and service.port)
    ):
        raise IslandError(f"that ntfy address has no valid topic; write it like {EXAMPLE}")
    return service
