"""Hadoop's configuration, and clients, nodes and masters that call a server's scheduler."""

import protocol_pb2 as rpc

from records import apps_pb2
from scheduler import calls_pb2 as calls

GIGABYTE = {"memory": 1024, "virtual_cores": 1}
TWO_QUEUES = {"root.queues": "a,b", "root.a.capacity": 50, "root.b.capacity": 50, "maximum-am-resource-percent": 1}
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
PREEMPTING = {
    **TWO_QUEUES,
    "user-limit-factor": 2,
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    f"{PREEMPTION}monitoring_interval": 20,
    f"{PREEMPTION}max_wait_before_kill": 200,
    f"{PREEMPTION}natural_termination_factor": 1,
    f"{PREEMPTION}total_preemption_per_round": 1,
}
WITH_PLAN = {**TWO_QUEUES, "root.b.reservable": "true", "yarn.resourcemanager.reservation-system.enable": "true"}
SITE = {
    "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": 0,
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 5,
    "yarn.cluster.max-application-priority": 10,
}


def configure(store, settings):
    """Returns the options that name it. A key follows `yarn.scheduler.capacity.` unless it starts with `yarn.`."""
    folder = store.folder / "conf"
    folder.mkdir(exist_ok=True)
    site = {**SITE, **{key: value for key, value in settings.items() if key.startswith("yarn.")}}
    capacity = {f"yarn.scheduler.capacity.{key}": value for key, value in settings.items() if key not in site}
    for name, values in (("yarn-site.xml", site), ("capacity-scheduler.xml", capacity)):
        lines = [f"<property><name>{key}</name><value>{value}</value></property>" for key, value in values.items()]
        (folder / name).write_text("\n".join(["<configuration>", *lines, "</configuration>"]))
    return "--conf", folder


def request(connection, **call):
    return connection.request(schedule=calls.Call(**call).SerializeToString())


def attempt(connection, **call):
    """Gives the whole reply, which may be a refusal."""
    return connection.exchange(request(connection, **call))


def ask(connection, **call):
    reply = attempt(connection, **call)
    assert reply.code == rpc.OK, reply.message
    return calls.Answer.FromString(reply.answer)


def submission(app, **fields):
    context = apps_pb2.ApplicationSubmissionContext(application_id=app, resource=GIGABYTE, **fields)
    return {"user": b"ann", "context": context.SerializeToString()}


def submit(connection, **fields):
    app = ask(connection, new_app={}).app_id
    ask(connection, submit=submission(app, **fields))
    return app


def definition(containers=1, **fields):
    """For an hour, at the start of the year 2100."""
    arrival, hour = 4_102_444_800_000, 3_600_000
    stages = {"reservation_resources": [{"capability": GIGABYTE, "num_containers": containers, "duration": hour}]}
    return {"arrival": arrival, "deadline": arrival + hour, "reservation_requests": stages, **fields}


def reservation(connection, **fields):
    """What to send in submit_reservation, under WITH_PLAN."""
    name = ask(connection, new_reservation={}).reservation_id
    return {"id": name, "user": b"ann", "queue": b"b", "definition": definition(**fields)}


def app_text(app):
    return f"application_{app.cluster_timestamp}_{app.id:04}"


def key_of(container_id):
    attempt_id = container_id.app_attempt_id
    return app_text(attempt_id.application_id), attempt_id.attemptId, container_id.id


class Node:
    """It remembers what it runs, and registers whenever it is told to."""

    def __init__(self, name, gigabytes=8, custom=()):
        self.id, self.gigabytes, self.custom = {"host": name.encode(), "port": 1}, gigabytes, custom
        self.running, self.ended, self.response_id, self.registrations = {}, {}, 0, 0

    def start(self, container):
        self.running[key_of(container.id)] = container

    def end(self, key):
        self.ended[key] = self.running.pop(key)

    def statuses(self):
        states = (("C_RUNNING", self.running), ("C_COMPLETE", self.ended))
        return [
            {"container_id": one.id, "capability": one.resource, "state": state, "exit_status": 0}
            for state, containers in states
            for one in containers.values()
        ]

    def register(self, connection):
        total = {"memory": 1024 * self.gigabytes, "virtual_cores": self.gigabytes, "resource_value_map": self.custom}
        containers = [{"status": status} for status in self.statuses()]
        answer = ask(connection, register_node={"id": self.id, "total": total, "containers": containers}).node
        assert answer.action == calls.CONTINUE, answer.reason
        self.response_id, self.ended = answer.response_id, {}
        self.registrations += 1
        return self

    def next_heartbeat(self):
        return {"id": self.id, "response_id": self.response_id, "containers": self.statuses()}

    def heartbeat(self, connection):
        """Returns the masters that it has started."""
        answer = ask(connection, heartbeat=self.next_heartbeat()).node
        if answer.action == calls.REGISTER:
            self.register(connection)
            return []
        self.response_id, self.ended = answer.response_id, {}
        for launch in answer.launches:
            self.start(launch.container)
        for key in self.running.keys() & map(key_of, answer.kills):
            self.end(key)
        return answer.launches


class Master:
    def __init__(self, attempt_id):
        self.id, self.response_id, self.registrations = attempt_id, 0, 0

    def register(self, connection):
        answer = ask(connection, register_master={"attempt": self.id}).master
        assert answer.action == calls.CONTINUE, answer.reason
        self.response_id = answer.response_id
        self.registrations += 1
        return self

    def next_allocate(self, wanted):
        asks = [{"resource_name": b"*", "capability": GIGABYTE, "num_containers": wanted, "priority": {"priority": 1}}]
        return {"attempt": self.id, "response_id": self.response_id, "asks": asks}

    def allocate(self, connection, wanted):
        """Returns its new containers."""
        answer = ask(connection, allocate=self.next_allocate(wanted)).master
        if answer.action == calls.REGISTER:
            self.register(connection)
            return []
        assert answer.action == calls.CONTINUE, answer.reason
        self.response_id = answer.response_id
        return answer.allocated


def start_asking_master(connection):
    """An unmanaged one, which asks for containers on 100 hosts. Returns its app."""
    app = submit(connection, queue=b"a", unmanaged_am=True)
    master = Master({"application_id": app, "attemptId": 1}).register(connection)
    call = master.next_allocate(1)
    call["asks"] += [{**call["asks"][0], "resource_name": b"n%d" % number} for number in range(100)]
    ask(connection, allocate=call)
    return app
