"""Each limit of docs/limits.md: at it, one over it and ten times over it, with the server's memory capped."""

import select
import struct

import model
import protocol_pb2 as rpc
import pytest
from effort import effort
from harness import RELEASE, Store, wait_for
from scenario import SHIM

MIB = 1 << 20
RECORD, REQUEST, FRAME, CHANGES, CONNECTIONS, SERVED, JSON_DEPTH = 32 * MIB, 33 * MIB, 36 * MIB, 10_000, 128, 64, 2048
DECODING, AT_REST = 512 * MIB, 32 * MIB


def capped(limit):
    return ["prlimit", f"--data={limit}"]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, RELEASE) as made:
        yield made.serve(prefix=capped(768 * MIB))
        assert made.json("verify")[-1]["problems"] == 0 and made.status()["serving"]


def outcome(connection, body):
    try:
        return connection.exchange(body).code
    except ConnectionError:
        return "closed"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, contents):
    return varint(number << 3 | 2) + varint(len(contents)) + contents


def padded(message, size):
    """With an unknown field that brings it to exactly this size."""
    return message + field(100, bytes(size - len(message) - 2 - len(varint(size - len(message) - 8))))


def put_value(value):
    return rpc.Write(changes=[rpc.Change(action=rpc.Change.PUT, id=model.app_id(1, 1).encode(), value=value)])


@pytest.mark.parametrize("size, expected", [(RECORD, rpc.OK), (RECORD + 1, rpc.TOO_LARGE), (10 * RECORD, "closed")])
def test_a_record(store, size, expected):
    connection, value = store.connect(), padded(model.put_app(1, 1).value, size)
    assert len(value) == size and outcome(connection, connection.numbered(write=put_value(value))) == expected
    assert list(store.connect().load().values()) == [value] * (expected == rpc.OK)


@pytest.mark.parametrize(
    "size, expected",
    [(REQUEST, rpc.OK), (REQUEST + 1, rpc.TOO_LARGE), (FRAME - 4, rpc.TOO_LARGE), (FRAME - 3, "closed")]
    + [(10 * REQUEST, "closed")],
)
def test_a_request(store, size, expected):
    connection = store.connect()
    body = padded(connection.request(status={}), size)
    assert len(body) == size and outcome(connection, body) == expected


@pytest.mark.parametrize(
    "count, expected", [(CHANGES, rpc.OK), (CHANGES + 1, rpc.TOO_LARGE), (10 * CHANGES, rpc.TOO_LARGE)]
)
def test_changes_in_a_batch(store, count, expected):
    assert store.connect().write(*map(model.put_token, range(count))).code == expected
    assert store.status()["records"]["tokens"] == count * (expected == rpc.OK)


@pytest.mark.parametrize("name, limit", [("plan", 480), ("holder", 255)])
def test_a_name(store, name, limit):
    connection, reservation = store.connect(), model.put_reservation(1, 1)
    for length, expected in [(limit + 1, rpc.MALFORMED), (10 * limit, rpc.MALFORMED), (limit, rpc.OK)]:
        reservation.plan = b"n" * length
        call = {"write": {"changes": [reservation]}} if name == "plan" else {"claim": {"name": reservation.plan}}
        assert connection.exchange(connection.numbered(**call)).code == expected


@pytest.mark.parametrize("depth", [JSON_DEPTH, JSON_DEPTH + 1, 10 * JSON_DEPTH])
def test_nesting(store, depth):
    message = store.error("put", "app", "-", stdin=b"[" * depth + b"]" * depth)
    assert ("depth" in message) == (depth > JSON_DEPTH)

    connection, app, nested = store.connect(), model.put_app(1, 1).value, b""
    for _ in range(depth):
        nested = field(100, nested)
    assert connection.exchange(connection.numbered(write=put_value(app + nested))).code == rpc.OK, "it is never entered"
    groups = varint(100 << 3 | 3) * depth + varint(100 << 3 | 4) * depth
    assert connection.exchange(connection.numbered(write=put_value(app + groups))).code == rpc.MALFORMED
    assert connection.exchange(connection.request(status={}) + groups).code == rpc.MALFORMED


def test_messages_that_swell_when_decoded(store):
    connection = store.connect("tcp")
    assert outcome(connection, b"\x08\x01" + field(14, field(1, b"") * (REQUEST // 2 - 8))) == rpc.MALFORMED

    # A record may be made of tiny parts. Storing it decodes nothing, but stripping it for a reader does.
    swelling = model.put_app(1, 1).value + field(9, b"") * (RECORD // 2 - 16)
    writer, reader = store.connect(), store.connect("tcp", "reader")
    stored = writer.exchange(writer.numbered(write=put_value(swelling))).code
    assert stored == rpc.MALFORMED or reader.call(load={}).code == rpc.OK


def is_served(connection):
    return outcome(connection, connection.request(status={})) == rpc.OK


@pytest.mark.parametrize("count", [CONNECTIONS, CONNECTIONS + 1, 10 * CONNECTIONS])
def test_connections(store, count):
    crowd = []
    for _ in range(count):
        if is_served(connection := store.connect("tcp", "reader")):
            crowd.append(connection)
    assert len(crowd) == CONNECTIONS and is_served(store.connect("ipc"))
    for connection in crowd:
        connection.close()
    wait_for(lambda: is_served(store.connect("tcp", "reader")), "room on the listener")


@pytest.mark.parametrize("count", [SERVED, SERVED + 1, 10 * SERVED])
def test_waiting_requests_are_all_answered(store, count):
    connections = [store.connect() for _ in range(min(count, 80))]
    requests = []
    for number in range(count):
        connection = connections[number % len(connections)]
        connection.client = 0  # A client has one write in flight.
        requests.append((connection, connection.numbered(write={"changes": [model.put_token(number)]})))
    for connection, request in requests:
        connection.send(request)
    assert [connection.receive().code for connection, _ in requests] == [rpc.OK] * count
    assert store.status()["records"]["tokens"] == count


def test_strangers_hold_no_more_memory_than_is_stated(tmp_path, report):
    """The worst they can do: fill every place for a request while the disk stalls, then a frame on each connection."""
    strangers = effort(4, CONNECTIONS)
    bound = (min(2 * strangers, SERVED) + strangers) * FRAME + DECODING + AT_REST
    swelling = b"\x08\x01" + field(14, field(1, b"") * (REQUEST // 2 - 8))
    flag = tmp_path / "stall"
    with Store(tmp_path, RELEASE) as store:
        shim = {"LD_PRELOAD": SHIM, "SHIM_DATA": store.data, "SHIM_FAULT": f"stall {effort(8, 45)} {flag}"}
        owner = store.serve(env=shim, prefix=capped(bound + 256 * MIB)).connect()
        crowd = [store.connect("tcp") for _ in range(strangers)]
        stalled = owner.numbered(write={})
        flag.touch()
        owner.send(stalled)
        wait_for(lambda: not flag.exists(), "the stall")
        for index, stranger in enumerate(crowd):
            for _ in range(2 if 2 * index < SERVED - 2 else 0):
                stranger.send(swelling if index == 0 else bytes(FRAME - 4))
            stranger.stream.sendall(struct.pack(">Q", FRAME) + bytes(FRAME - 1))
        assert not select.select([owner.stream], [], [], 0)[0], "the stall ended too soon"
        assert [each.receive().code for each in (owner, crowd[0])] == [rpc.OK, rpc.MALFORMED]
        peak = store.memory("VmHWM")
        assert strangers * FRAME < peak < bound
        for stranger in crowd:
            stranger.close()
        wait_for(lambda: store.memory("RssAnon") < 200 * MIB, "the memory to be given back")
    report(f"limits: {strangers} strangers made the server hold {peak // MIB} MiB, of a bound of {bound // MIB}")
