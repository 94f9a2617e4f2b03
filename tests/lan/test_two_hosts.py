"""Real instances with discovery on, each in a network namespace that the test has made."""

import json
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from agent_island.peers.discovery import MAX_ADVERTS
from agent_island.version import __version__
from tests.support.hosts import Host, cable
from tests.support.waiting import until
from tests.support.warden import InboxClaude

pytestmark = [pytest.mark.lan, pytest.mark.timeout(180)]

ADVERTISER = """
import json, sys, zeroconf
mdns, kind = zeroconf.Zeroconf(["192.0.2.2"]), "_agent-island._tcp.local."
for number, fields in enumerate(json.loads(sys.argv[1])):
    text = fields if isinstance(fields, dict) else fields.encode("latin-1")
    place = {"server": "s.local.", "parsed_addresses": ["192.0.2.2"]}
    info = zeroconf.ServiceInfo(kind, f"n{number}.{kind}", 9, properties=text, **place)
    mdns.registry.async_add(info)
    mdns.send(mdns.generate_service_broadcast(info, None))
print(flush=True)
sys.stdin.read()
"""
BROWSER = """
import sys, zeroconf
kind = "_agent-island._tcp.local."
info = zeroconf.Zeroconf(["192.0.2.2"]).get_service_info(kind, f"{sys.argv[1]}.{kind}", 10_000)
print(flush=True)
print(*sorted(info.decoded_properties), flush=True)
"""
ASKED_AS_IT_LEAVES = """
import asyncio
from agent_island.link.profile import Profile
from agent_island.peers import discovery

async def main():
    discovery.TICK_S = 60.0
    ids = ("-".join([letters] * 8) for letters in ("AAAA", "BBBB"))
    stays, leaves = (discovery.Discovery(one, (), lambda _: None) for one in ids)
    profile = Profile("box", "1", 0)
    runs = (one.run(9, lambda: profile, lambda _: None) for one in (stays, leaves))
    tasks = list(map(asyncio.create_task, runs))
    await asyncio.sleep(3)  # Then nothing holds an answer back for long
    print(flush=True)
    print(len(stays.heard))
    discovery._ask(stays._zeroconf)
    await asyncio.sleep(0.01)
    tasks[1].cancel()
    await asyncio.wait([tasks[1]])
    await asyncio.sleep(0.2)
    print(len(stays.heard), flush=True)

asyncio.run(main())
"""


@pytest.fixture
def new_host(home):
    with ExitStack() as stack:
        yield lambda name, network=None: Host(
            stack, Path(tempfile.mkdtemp(dir=home)), name, network
        )
    assert not [log for log in home.rglob("*.log") if "Traceback" in log.read_text()]


@pytest.fixture
def hosts(new_host):
    made = new_host("laptop"), new_host("box")
    cable(*made, "192.0.2")
    return made


def start(*hosts):
    for host in hosts:
        host.switch()
        host.serve()


def pair(laptop, box):
    laptop.run("pair", box.id)
    box.run("pair", laptop.id)
    until(lambda: laptop.is_linked() and box.is_linked())


def rung(host):
    return [session_id for session_id, _ in host.app.waits()]


def test_they_find_each_other_pair_ring_and_message_with_one_real_keyring(hosts):
    laptop, box = hosts
    laptop.start_keyring()
    start(laptop, box)
    until(lambda: laptop.peers() and box.peers(), 5)
    [seen] = laptop.peers()
    assert seen | {"lastSeen": None} == {
        "id": box.id,
        "name": "box",
        "version": __version__,
        "address": "192.0.2.2:24817",
        "agents": 0,
        "lastSeen": None,
        "paired": False,
        "link": "unpaired",
        "detail": None,
    }
    assert f"Now run there: agent-island pair {laptop.id}" in laptop.run("pair", box.id)
    until(lambda: "it asks to pair" in box.run("peers"), 20)
    box.run("pair", laptop.id)
    until(laptop.is_linked, 5)
    assert "linked" in laptop.run("peers")

    thread = box.thread().prompt()
    name = until(lambda: laptop.app.row(thread.id))["name"]
    finished_at = time.time()
    thread.finish()
    assert until(lambda: laptop.app.named("alarm"))[0]["at"] - finished_at < 1
    assert name.endswith("@box")
    assert name in laptop.run("ls")
    laptop.run("dismiss")
    until(lambda: not box.app.is_up)

    with closing(InboxClaude(box.places.claude_home, "/home/user/docs")) as claude:
        name = until(lambda: laptop.app.row(claude.id))["name"]
        assert laptop.run("send", name, "The schema is ready").startswith("Delivered")
        assert "from user@laptop" in claude.texts[0]
    for host in hosts:
        assert host.ask("audit", limit=1, filter="message")["entries"][0]["status"] == "delivered"

    assert "its passphrase is in the keyring" in laptop.run("doctor")
    assert "its passphrase is in an owner-only file" in box.run("doctor")
    own_id = laptop.id
    laptop.app.kill()
    laptop.serve()
    until(laptop.is_linked)
    assert laptop.id == own_id


def test_the_tray_app_is_a_peer_too_and_says_goodbye(hosts):
    laptop, box = hosts
    start(box)
    tray = laptop.start_tray_app()
    laptop.switch()
    until(lambda: laptop.peers() and box.peers(), 5)
    pair(laptop, box)
    box.thread().prompt().finish()
    until(lambda: laptop.app.is_up)
    assert laptop.ask("facts")["has_tray"] is not None
    box.run("unpair", "laptop")
    until(lambda: not laptop.app.is_up)
    tray.terminate()
    assert tray.wait(15) == 0
    until(lambda: not box.peers(), 2)


def test_off_means_no_socket_and_no_packet_and_the_switch_acts_at_once(hosts):
    laptop, box = hosts
    start(box)
    laptop.serve()
    laptop.thread().prompt().finish()
    until(lambda: laptop.app.is_up and box.packets_sent() > 3)
    assert (laptop.sockets(), laptop.packets_sent()) == ([], 0)

    laptop.switch()
    assert until(box.peers, 5)[0]["agents"] == 1
    laptop.thread("second").prompt()
    until(lambda: box.peers()[0]["agents"] == 2, 5)
    browser = box.python(BROWSER, laptop.id.lower())
    assert browser.stdout.readline().split() == [b"agents", b"id", b"name", b"version"]
    laptop.switch(False)
    until(lambda: not (box.peers() or laptop.sockets() or laptop.peers()), 2)


def test_an_answer_that_was_waiting_to_go_out_does_not_undo_a_goodbye(hosts):
    before, after = hosts[1].python(ASKED_AS_IT_LEAVES).stdout.read().split()

    assert (before, after) == (b"1", b"0")


def test_one_that_quits_goes_at_once_and_one_that_crashed_within_a_minute(hosts, new_host):
    laptop, box = hosts
    twin = new_host("box", network=box)
    start(laptop, box, twin)
    until(lambda: len(laptop.peers()) == len(box.peers()) == 2, 5)
    assert len({peer["address"] for peer in laptop.peers()}) == 2
    twin.app.kill()
    until(lambda: [peer["id"] for peer in laptop.peers()] == [box.id], 60)
    box.app.process.terminate()
    until(lambda: not laptop.peers(), 2)


def test_a_cut_cable_and_a_new_address_lose_and_double_no_alarm(hosts):
    laptop, box = hosts
    start(laptop, box)
    pair(laptop, box)
    before = box.thread("before").prompt().finish()
    until(lambda: laptop.app.is_up)
    box.ip("link set cable2 down")
    during, answered = (
        box.thread("during").prompt().finish(),
        box.thread("answered").prompt().finish(),
    )
    until(lambda: len(rung(box)) == 3)
    answered.prompt()
    until(lambda: not laptop.app.row(before.id)["reachable"], 30)
    assert "Unreachable" in laptop.run("ls")

    box.ip("address flush dev cable2")
    box.ip("address add 192.0.2.7/24 dev cable2")
    box.ip("link set cable2 up")
    until(lambda: laptop.is_linked() and box.is_linked(), 30)
    after = box.thread("after").prompt().finish()
    until(lambda: after.id in rung(laptop))
    assert sorted(rung(laptop)) == sorted([before.id, during.id, after.id])
    assert laptop.peers()[0]["address"] == "192.0.2.7:24817"


def test_killing_either_side_loses_and_doubles_no_alarm(hosts):
    laptop, box = hosts
    start(laptop, box)
    pair(laptop, box)
    first = box.thread("first").prompt().finish()
    until(lambda: laptop.app.is_up)
    box.app.kill()
    until(lambda: not laptop.app.row(first.id)["reachable"])
    box.serve()
    until(lambda: laptop.app.row(first.id)["reachable"])
    assert laptop.app.is_up
    second = box.thread("second").prompt().finish()
    until(lambda: second.id in (laptop.places.state_dir / "peer-alarms.json").read_text())
    laptop.app.kill()
    assert rung(laptop) == [first.id, second.id]

    third = box.thread("third").prompt().finish()
    until(lambda: third.id in rung(box))
    laptop.serve()
    until(lambda: laptop.app.is_up)
    assert rung(laptop) == [third.id]


def test_across_a_router_that_passes_no_multicast_they_pair_by_address(new_host):
    laptop, router, box = map(new_host, ("laptop", "router", "box"))
    router.forward()
    for host, network in (laptop, "192.0.2"), (box, "198.51.100"):
        cable(host, router, network)
        host.ip(f"route add default via {network}.2")
    start(laptop, box)
    assert "it has not been seen" in laptop.run("pair", box.id)
    laptop.run("pair", box.id, "--address", "198.51.100.1")
    box.run("pair", laptop.id, "--address", "192.0.2.1:24817")
    until(lambda: laptop.is_linked() and box.is_linked())


def test_malformed_adverts_are_ignored_and_their_number_is_limited(hosts):
    laptop, box = hosts
    start(laptop)
    own_id = laptop.id
    good = [
        {"id": f"{n:032b}".replace("0", "A").replace("1", "C"), "name": "ok"} for n in range(80)
    ]
    padding = {f"k{n}": "x" * 200 for n in range(6)}
    bad = [
        "\xff\xfe\x00",
        {},
        {"id": "short", "name": "bad"},
        {"id": "D" * 32},
        {"id": "E" * 32, "name": "bad", **padding},
        {"id": own_id, "name": "bad"},
    ]
    box.python(ADVERTISER, json.dumps(bad + good))
    until(lambda: len(laptop.peers()) == MAX_ADVERTS, 20)
    laptop.run("pair", good[-1]["id"])
    until(lambda: laptop.peers()[0]["name"], 20)
    assert [peer["name"] for peer in laptop.peers()] == ["ok"] * (MAX_ADVERTS + 1)
