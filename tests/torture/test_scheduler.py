"""The scheduler behind real sockets: its answers wait for the disk, and it carries on after SIGKILL."""

import threading
import time
from collections import Counter
from random import Random

import protocol_pb2 as rpc
import pytest
from cluster import (
    PREEMPTING,
    PREEMPTION,
    TWO_QUEUES,
    WITH_PLAN,
    Master,
    Node,
    app_text,
    ask,
    attempt,
    configure,
    definition,
    key_of,
    reservation,
    submission,
    submit,
)
from effort import effort
from harness import wait_for
from images import moments
from scenario import Event, read_trace, shimming, write_image

from scheduler import calls_pb2 as calls


@pytest.mark.parametrize("change", ["start", "submit", "launch", "kill"])
def test_no_answer_leaves_before_its_flush(shimmed, change):
    flag = shimmed.folder / "stall"
    connection = shimmed.serve(env=shimming(shimmed, FAULT=f"stall 1 {flag}")).connect()
    call = {"new_app": {}}
    if change != "start":
        node, app = Node("n1").register(connection), submit(connection)
        call = {
            "submit": {"submit": submission(ask(connection, new_app={}).app_id)},
            "launch": {"heartbeat": node.next_heartbeat()},
            "kill": {"kill": {"app": app}},
        }[change]
    time.sleep(0.5)  # For the commit that follows a write, which would take the stall.
    flag.touch()
    if change != "start":
        ask(connection, new_app={})
    assert flag.exists(), "a call that changes nothing needs no flush"
    started = time.monotonic()
    ask(connection, **call)
    assert not flag.exists() and time.monotonic() - started >= 1


def shown_by(answer):
    """The records that an answer lets a client know of, each with whether it has ended."""
    for report in answer.apps:
        yield app_text(report.applicationId), report.finishTime > 0
    for launch in answer.node.launches:
        app, number, _ = key_of(launch.container.id)
        yield f"{app.replace('application', 'appattempt')}_{number:06}", False


def test_no_power_cut_takes_back_what_an_answer_showed(shimmed, report):
    before = {path.name: path.read_bytes() for path in shimmed.data.iterdir()}
    connection = shimmed.serve("--reserve", "256K", env=shimming(shimmed, TRACE=shimmed.folder / "trace")).connect()
    node = Node("n1").register(connection)
    for _ in range(effort(4, 100)):
        app = submit(connection)
        assert node.heartbeat(connection)
        ask(connection, kill={"app": app})
    shimmed.kill()

    random, shown, images = Random(1), {}, 0
    for event, disk, _ in moments([Event("image", number=True, data=before), *read_trace(shimmed.folder / "trace")]):
        if event.operation != "send" or len(event.data) <= 13:
            continue
        shown.update(shown_by(calls.Answer.FromString(rpc.Reply.FromString(event.data[13:]).answer)))
        write_image(shimmed.data, disk.image(random))
        stored = {
            one["id"]: int(one.get("finish_time", 0)) > 0
            for kind in ("apps", "attempts")
            for one in shimmed.json("list", kind)
        }
        assert all(name in stored and stored[name] >= ended for name, ended in shown.items())
        assert shimmed.json("get", "epoch")[0]["epoch"] == "1"
        images += 1
    assert len(shown) == 2 * effort(4, 100)
    report(f"scheduler: a power cut at each of {images} answers")


def test_a_full_quota_refuses_new_apps_only(store):
    connection = store.serve("--quota", "50K").connect()
    first, second = (
        submission(ask(connection, new_app={}).app_id, am_container_spec={"tokens": bytes(30_000)}) for _ in range(2)
    )
    (app,) = ask(connection, submit=first).apps
    before = connection.load()
    refusal = attempt(connection, submit=second)
    assert refusal.code == rpc.FULL and "quota" in refusal.message and connection.load() == before
    assert len(ask(connection, list_apps={}).apps) == 1 and store.status()["scheduling"]
    assert attempt(connection, submit=first).code == rpc.OK, "a repeat needs no room"
    ask(connection, kill={"app": app.applicationId, "diagnostics": b"x" * 60_000})
    assert store.status()["record_bytes"] > 50 << 10


def fill_with_apps(store, count):
    """Leaves the server running on a disk that has no more to give."""
    connection = store.serve("--reserve", "256K").connect()
    apps = [submit(connection) for _ in range(count)]
    store.stop()
    return apps, store.serve("--reserve", "256K", env=shimming(store, FULL="1")).connect()


def test_a_full_disk_refuses_new_apps_and_lets_the_others_run(shimmed):
    (app,), connection = fill_with_apps(shimmed, 1)
    node = Node("n1").register(connection)
    big = {"am_container_spec": {"tokens": Random(1).randbytes(2 << 20)}}
    refusal = attempt(connection, submit=submission(ask(connection, new_app={}).app_id, **big))
    assert refusal.code == rpc.FULL and "disk is full" in refusal.message
    ask(connection, kill={"app": app})
    node.heartbeat(connection)
    assert node.registrations == 1 and shimmed.ids("apps") == [app_text(app)]


def test_a_change_that_the_disk_refuses_is_forgotten_and_can_be_made_again(shimmed):
    apps, connection = fill_with_apps(shimmed, 40)
    node, random = Node("n1").register(connection), Random(1)
    kills = ({"app": app, "diagnostics": random.randbytes(60_000)} for app in apps)
    refused = next(kill for kill in kills if (reply := attempt(connection, kill=kill)).code != rpc.OK)
    assert reply.code == rpc.FULL and "were not stored" in reply.message and not shimmed.status()["scheduling"]
    assert "application_state" not in shimmed.json("get", app_text(refused["app"]))[0]
    shimmed.run("remove", *(app_text(app) for app in apps[: apps.index(refused["app"])]))
    node.heartbeat(connection)
    assert node.registrations == 2 and not ask(connection, list_apps={"app": refused["app"]}).apps[0].finishTime
    ask(connection, kill=refused)
    assert shimmed.json("get", app_text(refused["app"]))[0]["application_state"] == "RMAPP_KILLED"


def test_a_damaged_app_stops_no_other_and_a_damaged_epoch_stops_all(store):
    connection = store.serve().connect()
    damaged, sound = (submit(connection, application_name=name) for name in (b"to-be-damaged", b"sound"))
    store.stop()
    tables = store.data / "data.mdb"
    tables.write_bytes(tables.read_bytes().replace(b"to-be-damaged", b"to-be-damagex"))
    connection = store.serve().connect()
    ask(connection, new_app={})
    assert [report.applicationId for report in ask(connection, list_apps={}).apps] == [sound]
    assert app_text(damaged) in store.status()["alarms"][0]

    store.put("epoch", {"id": "epoch", "epoch": 0x3FFFFF})
    store.stop()
    tables.write_bytes(tables.read_bytes().replace(b"\x08\xff\xff\xff\x01", b"\x08\xff\xff\xfe\x01"))
    assert "epoch is damaged" in store.error("submit", "true")


def test_every_call_can_be_repeated(store):
    """Each is sent twice. Only new_app and new_reservation answer anew, which does no harm."""
    one_round = {**PREEMPTING, **WITH_PLAN, f"{PREEMPTION}monitoring_interval": 600_000}
    connection = store.serve(*configure(store, one_round)).connect()
    made = {"new_app", "new_reservation"}

    def twice(**call):
        first, stored = ask(connection, **call), connection.load()
        assert (timeless(ask(connection, **call)), connection.load()) == (timeless(first), stored), call
        made.update(call)
        return first

    def timeless(answer):
        for report in answer.apps:
            report.ClearField("app_resource_Usage")
        return answer

    node, app, other = Node("n1"), ask(connection, new_app={}).app_id, ask(connection, new_app={}).app_id
    twice(register_node={"id": node.id, "total": {"memory": 8192, "virtual_cores": 8}})
    twice(submit=submission(app, queue=b"a"))
    told = twice(heartbeat=node.next_heartbeat()).node
    node.response_id, master = told.response_id, Master(told.launches[0].container.id.app_attempt_id)
    twice(register_master={"attempt": master.id})
    master.allocate(connection, 1)
    node.heartbeat(connection)
    assert len(twice(allocate=master.next_allocate(1)).master.allocated) == 1
    twice(move={"app": app, "queue": b"b"})
    twice(reprioritise={"app": app, "priority": 2})
    for report in ("list_apps", "list_nodes", "list_queues", "list_containers", "list_totals"):
        twice(**{report: {}})
    wait_for(lambda: attempt(connection, list_preemption={}).code == rpc.OK, "the first round")
    twice(list_preemption={})
    twice(finish_master={"attempt": master.id, "status": "APP_SUCCEEDED"})
    twice(submit=submission(other, queue=b"a"))
    twice(kill={"app": other})
    twice(submit_reservation=(reserved := reservation(connection)))
    twice(update_reservation={"id": reserved["id"], "definition": definition(2)})
    assert len(twice(list_reservations={}).reservations) == 1
    twice(delete_reservation=reserved["id"])
    twice(unregister_node=node.id)
    assert made == {field.name for field in told.DESCRIPTOR.file.message_types_by_name["Call"].fields}


class Cluster:
    """Nodes and masters that outlive their server. A step that fails is as if its answer had been lost."""

    def __init__(self, random):
        self.random, self.nodes = random, {f"n{number}".encode(): Node(f"n{number}") for number in range(4)}
        self.masters, self.apps, self.granted = {}, [], set()

    def start(self, container):
        key, node = key_of(container.id), self.nodes[container.nodeId.host]
        assert key not in self.granted, "an id is repeated"
        self.granted.add(key)
        node.start(container)
        assert len(node.running) <= node.gigabytes, "a node is overcommitted"

    def heartbeat(self, connection, node):
        for launch in node.heartbeat(connection):
            self.start(launch.container)
            self.masters[key_of(launch.container.id)] = Master(launch.container.id.app_attempt_id)

    def step(self, connection):
        choice, node = self.random.random(), self.random.choice(list(self.nodes.values()))
        if choice < 0.02 and len(self.masters) < 12:
            self.apps.append(app_text(submit(connection, queue=self.random.choice([b"a", b"b"]))))
        elif choice < 0.4 and self.masters:
            for container in self.random.choice(list(self.masters.values())).allocate(connection, 2):
                self.start(container)
        elif choice < 0.5 and (tasks := sorted(node.running.keys() - self.masters.keys())):
            node.end(self.random.choice(tasks))
        else:
            self.heartbeat(connection, node)

    def running(self):
        return {key: host for host, node in self.nodes.items() for key in node.running}

    def run_until_killed(self, store):
        killer = threading.Timer(self.random.uniform(0.2, 0.5), store.server.kill)
        connection = store.connect()
        killer.start()
        with pytest.raises(ConnectionError):
            while True:
                self.step(connection)
        killer.join()
        store.wait()

    def check_recovery(self, connection):
        """Every node registers again before any has a second heartbeat, so nothing new is placed."""
        before, registrations = self.running(), [master.registrations for master in self.masters.values()]
        for node in self.nodes.values():
            self.heartbeat(connection, node)
        for master in self.masters.values():
            master.allocate(connection, 0)
        assert [master.registrations - 1 for master in self.masters.values()] == registrations
        listed = ask(connection, list_containers={}).containers
        assert {key_of(one.container.id): one.container.nodeId.host for one in listed} == before
        assert {key_of(one.container.id) for one in listed if one.master} == self.masters.keys()
        on_nodes = {one.id.host: one.used.memory // 1024 for one in ask(connection, list_nodes={}).nodes}
        assert Counter(on_nodes) == Counter(before.values())

        reports = {app_text(one.applicationId): one for one in ask(connection, list_apps={}).apps}
        assert len(set(self.apps)) == len(self.apps) and all(not reports[app].finishTime for app in self.apps)
        queues = ask(connection, list_queues={}).queues
        in_queues = {one.path.encode(): one.partitions[0].used.memory // 1024 for one in queues if one.leaf}
        assert Counter(in_queues) == Counter(reports[app].queue for app, _, _ in before)
        for node in self.nodes.values():
            self.heartbeat(connection, node)
        assert before.items() <= self.running().items(), "no running container is killed"


@pytest.mark.parametrize("seed", range(effort(1, 20)))
def test_nodes_and_masters_carry_on_after_sigkill(store, seed, report):
    conf = configure(store, {**TWO_QUEUES, "maximum-am-resource-percent": 0.4})
    cluster, kills = Cluster(Random(seed)), 5
    store.serve(*conf)
    for _ in range(kills):
        cluster.run_until_killed(store)
        cluster.check_recovery(store.serve(*conf).connect())
    assert len({number >> 40 for _, _, number in cluster.granted}) > 1, "containers are placed after a restart too"
    report(f"scheduler: {kills} kills among {len(cluster.apps)} apps and {len(cluster.granted)} containers")
