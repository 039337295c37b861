"""Nodes, queues, totals and reservations over REST. RestTest.java compares their fields with a real RM's."""

import json
import time
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from cluster import TWO_QUEUES, WITH_PLAN, Master, Node, app_text, ask, configure, definition, reservation, submit
from harness import wait_for
from web import HTTP, REST, Web
from yarn_api_client import ResourceManager
from yarn_api_client.errors import APIError

from records import reservations_pb2


def queues_below(queue):
    for child in queue.get("queues", {}).get("queue", []):
        yield child
        yield from queues_below(child)


def reservation_ids(web, query):
    listed = web.rest(f"/reservation/list?{query}").get("reservations", [])
    return [one["reservation-id"] for one in ([listed] if isinstance(listed, dict) else listed)]


def stored_reservation(number, **fields):
    record = reservations_pb2.ReservationAllocationState(
        reservation_definition=definition(**fields), user=b"ann", start_time=1, end_time=2, acceptance_time=number
    )
    return model.put(f"reservation_1_{number:04}", record, "root.b")


def test_an_unmodified_client_of_yarn_reads_it_all(store, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    connection = store.serve(*HTTP, *configure(store, WITH_PLAN)).connect()
    node, app = Node("n1").register(connection), app_text(submit(connection, queue=b"a"))
    Master(node.heartbeat(connection)[0].container.id.app_attempt_id).register(connection)
    ask(connection, submit_reservation=reservation(connection, reservation_name=b"nightly"))
    client = ResourceManager([Web(store).url])

    assert client.cluster_information().data["clusterInfo"]["haState"] == "ACTIVE"
    assert client.cluster_metrics().data["clusterMetrics"]["appsRunning"] == 1
    assert [one["id"] for one in client.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]] == ["n1:1"]
    assert client.cluster_node("n1:1").data["node"]["usedMemoryMB"] == 1024
    assert [one["id"] for one in client.cluster_applications(states=["RUNNING"], user="ann").data["apps"]["app"]] == [
        app
    ]
    assert client.cluster_application(app).data["app"]["queue"] == "root.a"
    assert client.cluster_application_state(app).data == {"state": "RUNNING"}
    assert client.cluster_application_attempts(app).data["appAttempts"]["appAttempt"][0]["nodeId"] == "n1:1"
    assert client.cluster_scheduler().data["scheduler"]["schedulerInfo"]["usedCapacity"] == 12.5
    assert client.cluster_scheduler_queue("a")["users"]["user"][0]["username"] == "ann"
    listed = client.cluster_reservations(queue="root.b", include_resource_allocations=True).data["reservations"]
    assert listed["reservation-definition"]["reservation-name"] == "nightly"
    assert listed["resource-allocations"]["resource"]["memory"] == "1024"
    with pytest.raises(APIError, match="nodeId, n2:1, is not found"):
        client.cluster_node("n2:1")


def test_pages_give_every_node_queue_and_reservation_once(store):
    parents, leaves = [f"p{i}" for i in range(20)], [f"q{i}" for i in range(25)]
    settings = {**WITH_PLAN, "root.a.queues": ",".join(parents)}
    for parent in parents:
        settings |= {f"root.a.{parent}.capacity": 5, f"root.a.{parent}.queues": ",".join(leaves)}
        settings |= {f"root.a.{parent}.{leaf}.capacity": 4 for leaf in leaves}
    connection, web = store.serve(*HTTP, *configure(store, settings)).connect(), Web(store)
    nodes = [Node(f"{number:0200}").register(connection) for number in range(300)]
    ask(connection, unregister_node=nodes[7].id)
    for _ in range(30):
        ask(connection, submit_reservation=reservation(connection, reservation_name=bytes(4000)))

    assert sorted(int(node["nodeHostName"]) for node in web.rest("/nodes")["nodes"]["node"]) == list(range(300))
    assert [int(node["nodeHostName"]) for node in web.rest("/nodes?states=shutdown")["nodes"]["node"]] == [7]
    assert len(set(reservation_ids(web, "queue=b"))) == 30
    root = web.rest("/scheduler")["scheduler"]["schedulerInfo"]
    for queue in (root, *queues_below(root)):
        children = queue.get("queues", {}).get("queue", [])
        assert all(child["queuePath"] == f"{queue['queuePath']}.{child['queueName']}" for child in children)
    assert len({queue["queuePath"] for queue in queues_below(root)}) == 3 + 20 * 26
    assert sum(name.startswith("bobbin_queue_apps{") for name in web.metrics()) == 3 + 20 * 26


def test_an_open_reservation_is_a_leaf_under_its_plan(store):
    connection, web = store.serve(*HTTP, *configure(store, WITH_PLAN)).connect(), Web(store)
    Node("n1").register(connection)
    now, minute = int(time.time() * 1000), 60_000
    window = {"arrival": now, "deadline": now + 61 * minute}
    ask(connection, submit_reservation=reservation(connection, **window))
    (name,) = reservation_ids(web, "queue=root.b")

    def leaves():
        root = web.rest("/scheduler")["scheduler"]["schedulerInfo"]
        return [queue["queueName"] for queue in queues_below(root) if queue["queuePath"].startswith("root.b.")]

    wait_for(lambda: leaves() == ["b-default", name], "the reservation to open")
    assert not any(name in metric for metric in web.metrics())


def test_before_the_scheduler_is_at_work_it_shows_its_queues_and_recovered_apps(store):
    options = (*HTTP, *configure(store, TWO_QUEUES))
    submit(store.serve(*options).connect(), queue=b"b")
    store.stop()
    web = Web(store.serve(*options))
    assert web.rest("/nodes") == {"nodes": {}}
    assert {"appsPending": 1, "totalNodes": 0}.items() <= web.rest("/metrics")["clusterMetrics"].items()
    queues = queues_below(web.rest("/scheduler")["scheduler"]["schedulerInfo"])
    assert [queue["numApplications"] for queue in queues] == [0, 1]
    assert "Reservation is not enabled" in web.refusal("/reservation/list?queue=a")[2]


def test_a_held_store_gives_only_what_its_records_hold(store):
    holder, web = store.serve(*HTTP).connect(), Web(store)
    holder.claim("rm1")
    assert holder.write(model.put_app(1, 1), model.put_app(1, 2, live=False), stored_reservation(1)).code == rpc.OK
    assert web.rest("/nodes") == {"nodes": {}}
    assert web.refusal("/nodes/n1:1")[0] == 404
    assert web.refusal("/scheduler")[0] == 404 and "ResourceManager holds" in web.refusal("/scheduler")[2]
    counts = {"appsSubmitted": 2, "appsCompleted": 1, "appsFailed": 0, "appsKilled": 0}
    assert web.rest("/metrics") == {"clusterMetrics": counts}
    assert reservation_ids(web, "queue=root.b") == ["reservation_1_0001"]
    assert reservation_ids(web, "queue=other") == reservation_ids(web, "queue=c&reservation-id=reservation_1_1") == []

    assert holder.write(stored_reservation(2)).code == rpc.OK
    assert reservation_ids(web, "queue=b") == ["reservation_1_0002", "reservation_1_0001"]
    assert holder.write(model.remove("reservation_1_0001")).code == rpc.OK
    assert reservation_ids(web, "queue=b") == ["reservation_1_0002"]
    assert holder.write({"action": "REMOVE_ALL"}).code == rpc.OK
    assert reservation_ids(web, "queue=b") == []


def test_writes_do_not_make_the_server_read_its_reservations_again(store):
    """A survey logs each record that it passes over."""
    holder, web = store.serve(*HTTP).connect(), Web(store)
    holder.claim("rm1")
    assert holder.write(stored_reservation(1, recurrence_expression=b"daily")).code == rpc.OK
    for number in range(2, 5):
        assert holder.write(model.put_app(1, number), stored_reservation(number)).code == rpc.OK
        assert len(reservation_ids(web, "queue=b")) == number - 1
    assert store.log().count("the scheduler passes over") == 1


def test_reservations_stay_right_while_a_holder_changes_them_between_pages(store):
    random, holder, web = Random(8), store.serve(*HTTP).connect(), Web(store)
    holder.claim("rm1")

    def change(numbers, share_put):
        put = {number for number in numbers if random.random() < share_put}
        changes = [
            stored_reservation(number, reservation_name=bytes(20_000))
            if number in put
            else model.remove(f"reservation_1_{number:04}")
            for number in numbers
        ]
        assert holder.write(*changes).code == rpc.OK
        return held - set(numbers) | put

    held, everything = set(), range(1, 301)
    for _ in range(2):
        held = change(everything, 0.9)
        visitor = web.connect()
        visitor.request("GET", f"{REST}/reservation/list?queue=b")
        for _ in range(10):
            held = change(random.sample(everything, 5), 0.5)
        assert json.load(visitor.getresponse())["reservations"]
        assert reservation_ids(web, "queue=b") == [f"reservation_1_{number:04}" for number in sorted(held)[::-1]]


def test_a_capacity_vector_holds_doubles(store):
    web = Web(store.serve(*HTTP, *configure(store, {**TWO_QUEUES, "root.a.capacity": 33.3, "root.b.capacity": 66.7})))
    queue = next(queues_below(web.rest("/scheduler")["scheduler"]["schedulerInfo"]))
    vector = queue["capacities"]["queueCapacitiesByPartition"][0]["queueCapacityVectorInfo"]
    assert vector["configuredCapacityVector"] == "[memory-mb=33.29999923706055%,vcores=33.29999923706055%]"
