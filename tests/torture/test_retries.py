"""Lost replies, a paused holder, and clients that die in mid-request, against a server under AddressSanitizer."""

import functools
import os
import signal
import socket
import subprocess
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from effort import effort
from harness import BUILD, GREETING, Connection, secret_in, wait_for

from scheduler import calls_pb2 as calls

SECRET = b"s" * 40


def epoch(number):
    return rpc.Change(action=rpc.Change.PUT, id=b"epoch", value=bytes([8, number]))


def write(*changes):
    return {"write": {"changes": changes}}


# A case for each call of the protocol, made by the holder. The flag says whether the call is numbered.
CALLS = {
    "enrol": ({"enrol": {}}, False),
    "claim": ({"claim": {"name": b"again"}}, True),
    "renew": ({"renew": {}}, False),
    "release": ({"release": {}}, True),
    "put": (write(model.put_app(1, 2), model.put_attempt(1, 2, 1)), True),
    "raise the epoch": (write(epoch(8)), True),
    "remove": (write(model.remove(model.app_id(1, 1))), True),
    "remove all": (write(rpc.Change(action=rpc.Change.REMOVE_ALL)), True),
    "refused put": (write(model.put_app(1, 2, bytes(100_000), new=True)), True),
    "get": ({"get": {"id": b"epoch"}}, False),
    "load": ({"load": {}}, False),
    "status": ({"status": {}}, False),
    "verify": ({"verify": {}}, False),
    "quarantine": (write(rpc.Change(action="QUARANTINE", id=b"application_1_0001")), True),
    "refused restore": (write(rpc.Change(action="RESTORE", id=b"application_1_0001")), True),
    "aside": ({"aside": {}}, False),
    "measure": ({"measure": {}}, False),
    "open a snapshot": ({"open_snapshot": {}}, False),
    "read a lost snapshot": ({"read_snapshot": {"number": 1}}, False),
    "close a snapshot": ({"close_snapshot": 1}, False),
    "compact": ({"compact": {"id": 7, "begin": True}}, False),
    "recovered": ({"recovered": {}}, False),
    "summaries": ({"summaries": {}}, False),
    "forget": ({"forget": {"ids": [b"application_1_0001"]}}, False),
    "figures": ({"figures": {}}, False),
    "schedule": ({"schedule": calls.Call(list_apps={}).SerializeToString()}, False),
    "takeover": ({"takeover": {}}, False),
    "issue": ({"credentials": {"issue": {"name": b"new", "role": "READER"}, "secret": SECRET}}, False),
    "revoke": ({"credentials": {"revoke": b"reader.credentials"}}, False),
}
CLUSTER_CALLS = ("members", "compare", "hand_over", "dismiss", "join")


def test_every_call_has_a_case():
    known = {field.name for field in rpc.Request.DESCRIPTOR.oneofs_by_name["call"].fields}
    assert {name for call, _ in CALLS.values() for name in call} | set(CLUSTER_CALLS) == known


def contents(store):
    connection = store.connect()
    status = connection.call(status={}).status
    return connection.load(), status.generation, status.holder, list(connection.call(credentials={}).grants)


def meaning(reply):
    """Leaves out what is new each time by design: numbers handed out, a key pair, and figures about the file."""
    reply.ClearField("figures")
    reply.client, reply.snapshot.number = bool(reply.client), bool(reply.snapshot.number)
    reply.credentials_file = reply.credentials_file.split("-----")[0]
    for figure in ("file_bytes", "free_bytes", "listeners"):
        reply.status.ClearField(figure)
    return reply


def restart(store):
    store.kill()
    return store.serve()


@pytest.mark.parametrize("case", CALLS)
def test_a_resent_request_has_one_effect_and_the_same_answer(store, case):
    store.credentials("reader")
    store.put("app", {"id": model.app_id(1, 1)})
    holder = store.serve("--quota", "50K").connect()
    holder.claim("rm1")
    assert holder.write(epoch(7)).code == rpc.OK
    call, numbered = CALLS[case]
    request = (holder.numbered if numbered else holder.request)(**call)

    first = meaning(holder.exchange(request))  # The client never sees it.
    refusals = {"refused put": rpc.FULL, "takeover": rpc.HELD, "read a lost snapshot": rpc.NOT_FOUND}
    refusals["refused restore"] = rpc.NOT_FOUND
    assert first.code == refusals.get(case, rpc.OK)
    after = contents(store)
    assert after[1] >> 32 == 1 + (case == "claim"), "the number of claims"
    for server in (lambda: store, lambda: restart(store), lambda: store.stop() or store.serve()):
        assert meaning(server().connect().exchange(request)) == first
        assert contents(store) == after


def test_a_resent_call_about_members_has_one_effect(members):
    def answer(secret, call):
        reply = Connection(members.leader().dial("ipc"), secret).call(**call)
        assert reply.code in (rpc.OK, rpc.UNAVAILABLE), reply.message
        return reply.code == rpc.OK and (reply.members.leader, {one.name: one.id for one in reply.members.members})

    _, ids = answer(None, {"members": {}})
    heir, leaver = members.followers()
    newcomer = members.new()
    secret = secret_in(members.credentials("member", newcomer.name))
    rest = {name: number for name, number in ids.items() if name != leaver.name}
    steps = {
        "members": ({}, ids),
        "compare": ({}, ids),
        "hand_over": (ids[heir.name], ids),
        "dismiss": (ids[leaver.name], rest),
        "join": ({"id": 7, "peer": newcomer.peer.encode(), "url": newcomer.url.encode()}, {**rest, newcomer.name: 7}),
    }
    for name in CLUSTER_CALLS:
        argument, roster = steps[name]
        send = functools.partial(answer, secret if name == "join" else None, {name: argument})
        first, second = wait_for(send, f"an answer to {name}"), wait_for(send, "an answer to its repeat")
        assert first == second and first[1] == roster, name
    assert first[0] == ids[heir.name] and leaver.wait() == 1


@pytest.mark.parametrize("case", ["put", "raise the epoch", "remove", "remove all"])
def test_a_late_copy_undoes_nothing_that_others_have_written_since(store, case):
    first, second = store.serve().connect(), store.connect()
    request = first.numbered(**CALLS[case][0])
    assert first.exchange(request).code == rpc.OK
    assert second.write(model.remove(model.app_id(1, 2)), model.put_app(1, 1), epoch(9)).code == rpc.OK
    after = contents(store)
    assert restart(store).connect().exchange(request).code == rpc.OK
    assert store.connect().exchange(first.numbered(write={})).code == rpc.OK
    assert restart(store).connect().exchange(request).code == rpc.OUTCOME_UNKNOWN
    assert contents(store) == after


@pytest.mark.parametrize("restart_first", effort([False, True], [False, True] * 10))
def test_a_paused_holder_writes_nothing_after_a_rival_has_claimed(store, restart_first):
    rival = store.serve().connect()
    with open(store.folder / "outcomes", "w+") as outcomes:
        paused = subprocess.Popen([BUILD / "asan/holder", store.data], stdout=outcomes)
        try:
            wait_for(lambda: rival.call(status={}).status.live_apps > 300, "the holder to write")
            paused.send_signal(signal.SIGSTOP)
            rival.claim("B")
            stored = rival.load()
            if restart_first:
                restart(store)
            paused.send_signal(signal.SIGCONT)
            restart(store)
            assert paused.wait(timeout=60) == 0
        finally:
            paused.kill()
        outcomes.seek(0)
        codes = [int(line) for line in outcomes]
    assert len(codes) >= len(stored) + 500 and codes == [rpc.OK] * len(stored) + [rpc.FENCED] * (
        len(codes) - len(stored)
    )
    assert store.connect().load() == stored and store.status()["holder"]["name"] == "B"


def test_a_restored_copy_never_repeats_a_generation(store):
    backup = {path: path.read_bytes() for path in store.data.iterdir()}
    first = store.serve().connect()
    first.claim("rm1")
    store.stop()
    for path, saved in backup.items():
        path.write_bytes(saved)
    store.serve().connect().claim("rm2")
    again = store.connect()
    again.generation = first.generation
    assert again.write(epoch(1)).code == rpc.FENCED


def count_descriptors(store):
    return len(os.listdir(f"/proc/{store.server.pid}/fd"))


def kill_in_mid_request(stream, data):
    """A real process sends the data, and is killed while it holds the only descriptor of the connection."""
    sent, tell = os.pipe()
    if (client := os.fork()) == 0:
        try:
            stream.sendall(data)
            os.write(tell, b".")
            signal.pause()
        finally:
            os._exit(1)
    stream.close()
    os.close(tell)
    assert os.read(sent, 1) == b"."
    os.kill(client, signal.SIGKILL)
    os.waitpid(client, 0)
    os.close(sent)


def test_connections_that_close_in_mid_reply_are_all_freed(store):
    """nng 1.5 can lose track of a message whose connection closes between two of its parts."""
    random = Random(1)
    assert store.serve().connect().write(model.put_app(1, 1, random.randbytes(900_000))).code == rpc.OK
    watcher = store.connect()
    descriptors = count_descriptors(store)
    for _ in range(effort(100, 2000)):
        leavers = [store.connect() for _ in range(8)]
        for leaver in leavers:
            leaver.send(leaver.request(load={}))
        for leaver in leavers:
            leaver.read(random.randrange(1, 800_000))
            leaver.stream.shutdown(socket.SHUT_WR)  # The server closes while it can still write.
            while leaver.stream.recv(1 << 18):
                pass
            leaver.close()
    wait_for(lambda: count_descriptors(store) <= descriptors, "the connections to close")
    assert watcher.call(status={}).code == rpc.OK


def test_clients_killed_in_mid_request_leave_nothing_behind(store, report):
    random, clients = Random(1), effort(200, 10_000)
    store.credentials("writer")
    store.serve()
    senders = {transport: store.connect(transport, "writer") for transport in ("ipc", "tcp")}
    assert senders["ipc"].write(model.put_app(2, 1, random.randbytes(400_000))).code == rpc.OK
    descriptors = count_descriptors(store)
    for number in range(clients):
        transport = random.choice(list(senders))
        sender = senders[transport]
        batch = write(model.put_app(1, number, random.randbytes(2000)), model.put_attempt(1, number, 1))
        data = GREETING + sender.frame(random.choice([sender.numbered(**batch), sender.request(load={})]))
        kill_in_mid_request(store.dial(transport), data[: random.choice([len(data), random.randrange(len(data))])])
    wait_for(lambda: count_descriptors(store) <= descriptors, "the connections to close")
    records = store.status()["records"]
    assert records["attempts"] == records["apps"] - 1 > 0, "each batch is whole or absent"
    assert store.connect("tcp", "writer").write(epoch(1)).code == rpc.OK
    report(f"retries: {clients} clients killed in mid-request")
