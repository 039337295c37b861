"""A plan behind real sockets is what its answers said, whatever happens to the server and its disk."""

import time
from collections import Counter
from random import Random

import protocol_pb2 as rpc
from cluster import (
    PREEMPTING,
    PREEMPTION,
    WITH_PLAN,
    Master,
    Node,
    app_text,
    ask,
    attempt,
    configure,
    definition,
    reservation,
    submit,
)
from effort import effort
from harness import wait_for
from images import moments
from scenario import Event, read_trace, shimming, write_image

from scheduler import calls_pb2 as calls


def serve(store, *options, **settings):
    connection = store.serve(*configure(store, WITH_PLAN), "--reserve", "256K", *options, **settings).connect()
    Node("n1", 1000).register(connection)
    return connection


def plan(connection):
    return [report.record for report in ask(connection, list_reservations={}).reservations]


def test_d18_no_power_cut_during_an_update_loses_the_reservation(shimmed, report):
    """At every moment the disk holds what was last acknowledged, or what is about to be."""
    before = {path.name: path.read_bytes() for path in shimmed.data.iterdir()}
    connection = serve(shimmed, env=shimming(shimmed, TRACE=shimmed.folder / "trace"))
    made, versions = reservation(connection, reservation_name=b"1"), effort(4, 100)
    ask(connection, submit_reservation=made)
    for version in range(2, versions + 1):
        changed = definition(version, reservation_name=b"%d" % version)
        ask(connection, update_reservation={"id": made["id"], "definition": changed})
    shimmed.kill()

    random, acknowledged, images = Random(1), 0, 0
    for event, disk, _ in moments([Event("image", number=True, data=before), *read_trace(shimmed.folder / "trace")]):
        if event.operation == "send" and len(event.data) > 13:
            acknowledged += len(calls.Answer.FromString(rpc.Reply.FromString(event.data[13:]).answer).reservations)
        if acknowledged:
            write_image(shimmed.data, disk.image(random))
            (kept,) = shimmed.json("reserve", "list")
            assert int(kept["reservation_definition"]["reservation_name"]) in (acknowledged, acknowledged + 1)
            images += 1
    assert acknowledged == versions
    report(f"reservations: {images} power cuts during {versions - 1} updates")


def test_d19_a_full_quota_refuses_a_new_reservation_and_leaves_the_plan_as_it_was(store):
    connection = serve(store, "--quota", "20K")
    first, second = (reservation(connection, reservation_name=b"x" * 12_000) for _ in range(2))
    ask(connection, submit_reservation=first)
    before = plan(connection), connection.load()
    refusal = attempt(connection, submit_reservation=second)
    assert refusal.code == rpc.FULL and "quota" in refusal.message and not refusal.answer
    assert attempt(connection, submit_reservation=first).code == rpc.OK, "a repeat needs no room"
    assert (plan(connection), connection.load()) == before and store.status()["scheduling"]
    ask(connection, update_reservation={"id": first["id"], "definition": definition(reservation_name=b"y" * 16_000)})
    ask(connection, delete_reservation=first["id"])
    ask(connection, submit_reservation=second)


def test_d19_an_update_that_the_disk_refuses_is_an_error_and_leaves_the_plan_as_it_was(shimmed):
    connection, random = serve(shimmed), Random(1)
    ids = [ask(connection, submit_reservation=reservation(connection)).reservations[0] for _ in range(200)]
    shimmed.stop()
    connection = serve(shimmed, env=shimming(shimmed, FULL="1"))
    for one in ids:
        before, larger = plan(connection), definition(2, reservation_name=random.randbytes(16_000))
        reply = attempt(connection, update_reservation={"id": one.record.reservation_id, "definition": larger})
        if reply.code != rpc.OK:
            break
    assert reply.code == rpc.FULL and "were not stored" in reply.message and not reply.answer
    assert plan(connection) == before


def test_d17_the_order_of_acceptance_survives_sigkill(store):
    """The counters run against that order, and start afresh after each kill."""
    accepted = []
    for _ in range(3):
        connection = serve(store)
        assert plan(connection) == accepted
        for made in reversed([reservation(connection) for _ in range(3)]):
            time.sleep(0.002)  # Acceptance counts in milliseconds.
            accepted.insert(0, ask(connection, submit_reservation=made).reservations[0].record)
        store.kill()
    assert plan(serve(store)) == accepted and len({str(one.reservation_id) for one in accepted}) == 9


def test_a_reservation_made_before_sigkill_is_honoured_after_it_by_preempting_the_borrower(store):
    """Queue a borrows all of b, and then b's reservation begins. The master in a heeds no warning."""
    conf = configure(store, {**PREEMPTING, **WITH_PLAN, f"{PREEMPTION}max_ignored_over_capacity": 0})
    connection, node = store.serve(*conf).connect(), Node("n1")
    node.register(connection)
    held = {}

    def start_master():
        (launch,) = wait_for(lambda: node.heartbeat(connection), "a master")
        held[master := Master(launch.container.id.app_attempt_id)] = 1
        return master

    def holds(master, wanted):
        node.heartbeat(connection)
        for container in master.allocate(connection, wanted - held[master]):
            node.start(container)
            held[master] += 1
        assert len(node.running) <= node.gigabytes, "the node is overcommitted"
        return held[master] == wanted

    borrower, master = app_text(submit(connection, queue=b"a")), start_master()
    wait_for(lambda: holds(master, 8), "queue a to fill the cluster")
    (made,) = store.json("reserve", "--queue", "b", "--containers", "4", "--for", "1h", "--from", "+2s")
    store.kill()

    connection = store.serve(*conf).connect()
    wait_for(lambda: holds(master, 8) and time.time() * 1000 > int(made["start_time"]), "the reservation to begin")
    assert len(node.running) == 8 and node.registrations == 2, "room is taken back only when it is wanted"
    (report,) = store.json("submit", "--reservation", made["id"], "true")
    owner = start_master()
    wait_for(lambda: holds(owner, 4), "the reservation to be honoured")
    assert Counter(app for app, _, _ in node.running) == {borrower: 4, report["id"]: 4}
    assert {one["queue"] for one in store.json("list", "containers", report["id"])} == {f"root.b.{made['id']}"}
    ends = ask(connection, allocate=master.next_allocate(0)).master.completed
    assert [end.exit_status for end in ends] == [-102] * 4
    assert all(made["id"].encode() in end.diagnostics for end in ends)
