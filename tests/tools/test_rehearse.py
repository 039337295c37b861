"""`bobbin rehearse`. RehearsalTest.java compares its verdicts with those of a real ResourceManager."""

import socket
import struct
import threading
from contextlib import contextmanager

import protocol_pb2 as rpc
from cluster import TWO_QUEUES, Node, configure, submit
from harness import Store, app

PAGE_FILLER = "x" * (2 << 20)
PLANS = {**TWO_QUEUES, "root.b.reservable": "true", "yarn.resourcemanager.reservation-system.enable": "true"}
ONLY_B = {"root.queues": "b", "root.b.capacity": 100}
FAIL_FAST = "yarn.scheduler.capacity.application.fail-fast"
RESERVATION = "reservation_1_0001"


def app_in(queue, number, name="job", **fields):
    context = {"queue": queue, "application_name": name, "resource": {"memory": 1024, "virtual_cores": 1}}
    launch = {"command": ["secret-word"]}
    return app(number, application_submission_context={**context, "am_container_spec": launch}, **fields)


def attempt(number):
    return {"id": f"appattempt_1_{number:04}_000001"}


def fill(store):
    finished = app_in("a", 4, application_state="RMAPP_KILLED")
    store.put("app", app_in("a", 1), app_in("a", 2), app_in("root.b", 3), finished)
    store.put("attempt", attempt(1))
    store.put("reservation", {"id": RESERVATION, "plan": "root.b", "user": "ann"})


def losses(store, settings, status=1, **options):
    rows = store.json("rehearse", *configure(store, settings), status=status, **options)
    return {row["id"]: (row["outcome"], row["stops_rm"]) for row in rows}


def test_it_lists_what_would_be_lost_and_why(store):
    fill(store)
    kept = store.run("rehearse", *configure(store, PLANS))
    assert kept.stdout == b"Recovery would keep all 3 live app(s) and 1 reservation(s).\n"
    assert b"warning" not in kept.stderr
    assert losses(store, PLANS, status=0) == {}

    assert losses(store, ONLY_B) == {
        "application_1_0001": ("KILLED", False),
        "application_1_0002": ("FAILED", False),
        RESERVATION: ("DROPPED", False),
    }
    result = store.run("rehearse", *configure(store, {**ONLY_B, FAIL_FAST: "true"}), status=1)
    assert result.stdout.decode().splitlines()[1].split()[:3] == ["application_1_0001", "KILLED", "yes"]
    assert b'queue "a" is unknown' in result.stdout and b"secret-word" not in result.stdout + result.stderr
    assert b"would lose 3 app(s)" in result.stderr and b"would not start" in result.stderr


def test_it_judges_as_hadoop_does_where_bobbin_would_keep_an_app(store):
    fill(store)
    assert losses(store, {**PLANS, "root.a.state": "STOPPED"}) == {"application_1_0002": ("FAILED", False)}


def test_it_needs_a_good_configuration_and_a_store(store):
    assert "needs --conf" in store.error("rehearse", status=2)
    assert "capacity-scheduler.xml:3" in store.error("rehearse", *configure(store, {**ONLY_B, "root.b.capacity": "x"}))
    missing = store.folder / "missing"
    store.error("rehearse", *configure(store, PLANS), where=("--data", missing))
    assert not missing.exists()


def test_a_stopped_store_and_its_claim_stay_as_they_were(store):
    fill(store)
    store.serve().connect().claim("a manager")
    store.stop()

    def state():
        return {path.name: path.read_bytes() for path in store.data.iterdir() if path.name != "lock.mdb"}

    before = state()
    assert len(losses(store, ONLY_B)) == 3
    assert state() == before
    assert store.status()["holder"]["name"] == "a manager"


def test_a_copy_of_a_killed_server_serves_too(store, tmp_path_factory):
    fill(store.serve())
    store.kill()
    copy = Store(tmp_path_factory.mktemp("copy"), journal=None)
    copy.data.mkdir(mode=0o700)
    for path in filter(lambda path: path.is_file(), store.data.iterdir()):
        (copy.data / path.name).write_bytes(path.read_bytes())
    assert len(losses(copy, ONLY_B)) == 3
    assert copy.ids("apps") == store.ids("apps")


def test_a_reader_can_rehearse_and_the_holder_carries_on(store):
    fill(store)
    holder = store.serve().connect()
    holder.claim("a manager")
    before = holder.load(), store.status()["generation"]
    reader = "--server", store.urls["tls+tcp"], "--credentials", store.credentials("reader")
    assert len(losses(store, ONLY_B)) == 3
    assert "warning" not in store.error("rehearse", *configure(store, ONLY_B))
    assert losses(store, ONLY_B, where=reader) == losses(store, ONLY_B)
    assert losses(store, PLANS, where=reader, status=0) == {}
    assert (holder.load(), store.status()["generation"]) == before
    assert holder.write(rpc.Change(action=rpc.Change.REMOVE, id=b"application_1_0004")).code == rpc.OK


def test_the_servers_own_scheduler_carries_on(store):
    connection = store.serve(*configure(store, TWO_QUEUES)).connect()
    node = Node("one").register(connection)
    submit(connection, queue=b"a")
    assert list(losses(store, ONLY_B).values()) == [("FAILED", False)]
    assert len(node.heartbeat(connection)) == 1 and node.registrations == 1


@contextmanager
def changing_after_each_first_page(store, change):
    """Gives the options for a way to the server on which change(n) runs after the first page of load n."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(60)

    def frame(stream):
        size = stream.read(8)
        return size and size + stream.read(struct.unpack(">Q", size)[0])

    def relay():
        with listener, listener.accept()[0] as client, store.dial("tcp") as server:
            requests, replies, loads = client.makefile("rb"), server.makefile("rb"), 0
            server.sendall(requests.read(8))
            client.sendall(replies.read(8))
            while request := frame(requests):
                server.sendall(request)
                reply, asked = frame(replies), rpc.Request.FromString(request[12:])
                if asked.HasField("load") and not asked.load.cursor:
                    change(loads := loads + 1)
                client.sendall(reply)

    where = "--server", f"tcp://127.0.0.1:{listener.getsockname()[1]}", "--credentials", store.credentials("reader")
    thread = threading.Thread(target=relay)
    thread.start()
    yield where
    thread.join()


def test_an_app_that_goes_between_two_pages_is_no_loss(store):
    store.serve().put("app", app_in("a", 1, PAGE_FILLER), app_in("a", 2))
    store.put("attempt", attempt(1))
    loads = []

    def remove(load):
        loads.append(load)
        if load == 1:
            store.run("remove", "application_1_0001")

    with changing_after_each_first_page(store, remove) as where:
        stopped = {**TWO_QUEUES, "root.a.state": "STOPPED"}
        assert list(losses(store, stopped, where=where)) == ["application_1_0002"]
    assert loads == [1, 2]


def test_an_app_that_takes_the_place_of_another_between_two_pages_is_no_loss(store):
    full = {**TWO_QUEUES, "maximum-applications": 1, "global-queue-max-application": 9}
    numbers = []

    def replace(_):
        """The first page ends after the live app, at a finished one."""
        if numbers:
            store.run("remove", f"application_1_{numbers[-1]:04}")
        numbers.append(number := 10 * len(numbers) + 1)
        store.put("app", app_in("a", number, PAGE_FILLER), app_in("a", number + 1, application_state="RMAPP_KILLED"))

    store.serve()
    replace(0)
    with changing_after_each_first_page(store, lambda load: load == 1 and replace(load)) as where:
        assert losses(store, full, where=where, status=0) == {}
    with changing_after_each_first_page(store, replace) as where:
        result = store.run("rehearse", *configure(store, full), where=where, status=1)
        assert b"changes too quickly" in result.stderr and result.stdout == b""


def test_a_damaged_record_is_a_loss(store):
    store.put("app", app_in("a", 1, "a-name-to-damage"), app_in("a", 2))
    path = store.data / "data.mdb"
    path.write_bytes(path.read_bytes().replace(b"a-name-to-damage", b"a-name-to-DAMAGE"))
    assert "1 record(s) are set aside" in store.error("rehearse", *configure(store, TWO_QUEUES))
