"""Sending a push through apprise. Each call blocks, and no message of ours holds the address."""

import logging
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.core.pushing import Push

if TYPE_CHECKING:
    from apprise import NotifyBase

MAX_ADDRESS_CHARS = 1_024  # Windows keeps no longer secret
EXAMPLE = "ntfys://ntfy.example.org/my-topic"


def checked_address(typed: str) -> str:
    """The address without the blanks and quotes that come along when it is pasted."""
    address = typed.strip("\ufeff \t\r\n").strip("\"'")
    if len(address) > MAX_ADDRESS_CHARS:
        raise IslandError(f"a push address has at most {MAX_ADDRESS_CHARS} characters; check it")
    if len(address.split()) > 1 or not address.isprintable():
        raise IslandError("give one push address, on one line and with no spaces")
    _service_at(address)
    return address


def send(address: str, push: Push) -> None:
    from apprise import Apprise, NotifyFormat

    sender = Apprise(_service_at(address))
    if not sender.notify(push.body, push.title, body_format=NotifyFormat.TEXT):
        raise IslandError(
            "the push service refused it or did not answer; check the address and the connection"
        )


def _service_at(address: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").disabled = True  # It logs addresses
    # With no image, the phone fetches nothing from a third party.
    asset = AppriseAsset(app_id="Agent Island", image_url_mask="", image_url_logo="")
    if not (service := Apprise.instantiate(address, asset)):
        raise IslandError(f"apprise does not know that push address; write it like {EXAMPLE}")
    return service
