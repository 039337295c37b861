"""A reservation that is granted is honoured on a full cluster, with Hadoop's default settings but for the waits."""

import pytest
from cluster import PREEMPTION, WITH_PLAN, Master, Node, app_text, ask, configure, submission
from harness import wait_for

DEFAULTS = {
    **WITH_PLAN,
    "user-limit-factor": 4,
    "yarn.resourcemanager.reservation-system.planfollower.time-step": 10,
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    f"{PREEMPTION}monitoring_interval": 10,
    f"{PREEMPTION}max_wait_before_kill": 20,
}
DOMINANT = {**DEFAULTS, "resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"}


class Crowd:
    """Five nodes of 20G, and masters that ask again for what they lose."""

    def __init__(self, store, settings):
        self.connection, self.wishes = store.serve(*configure(store, settings)).connect(), []
        self.nodes = {f"n{i}".encode(): Node(f"n{i}", 20).register(self.connection) for i in range(5)}

    def held(self, master):
        app = app_text(master.id["application_id"])
        return sum(key[0] == app for node in self.nodes.values() for key in node.running)

    def allocate(self, master, **fields):
        answer = ask(self.connection, allocate={"attempt": master.id, "response_id": master.response_id, **fields})
        master.response_id = answer.master.response_id
        for container in answer.master.allocated:
            self.nodes[container.nodeId.host].start(container)

    def step(self):
        for node in self.nodes.values():
            node.heartbeat(self.connection)
        for master, count, memory in self.wishes:
            self.allocate(master)
            (wish,) = master.next_allocate(max(count - self.held(master), 0))["asks"]
            self.allocate(master, asks=[{**wish, "capability": {"memory": memory, "virtual_cores": 1}}])

    def run(self, queue, count, memory=1024):
        app = ask(self.connection, new_app={}).app_id
        ask(self.connection, submit=submission(app, queue=queue.encode(), unmanaged_am=True))
        master = Master({"application_id": app, "attemptId": 1}).register(self.connection)
        self.wishes.append((master, count, memory))
        wait_for(lambda: self.step() or self.held(master) == count, f"{count} containers in {queue}")


CASES = {
    "smaller than the minimum allocation": (DEFAULTS, {}, 4, 512),
    "no multiple of the minimum allocation": (DOMINANT, {}, 8, 1500),
    "in the dead zone of the default leaf": (DEFAULTS, {"a": 50, "b": 50}, 4, 1024),
    "in the dead zone of another queue": (DEFAULTS, {"a": 100}, 50, 1024),
    "larger than the borrower's containers": (DEFAULTS, {"a": 100}, 4, 8192),
    "on nodes that the default leaf shares": (DEFAULTS, {"a": 50, "b": 50}, 1, 3072),
    "of another shape than the borrower's": (DOMINANT, {"a": 100}, 4, 8192),
    "of another shape than the default leaf's": (DOMINANT, {"a": 50, "b": 50}, 19, 2048),
}


@pytest.mark.parametrize("case", CASES)
def test_a_reservation_gets_all_its_containers(store, case):
    settings, others, count, memory = CASES[case]
    crowd = Crowd(store, settings)
    for queue, taken in others.items():
        crowd.run(queue, taken)
    (made,) = store.json("reserve", "--queue", "b", "--for", "1h", "--containers", str(count), "--size", f"{memory}M")
    crowd.run(f"root.b.{made['id']}", count, memory)
