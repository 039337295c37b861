"""Makes a busy cluster and takes pictures of every view. Usage: screenshots.py FOLDER"""

import json
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from browser import chromium, visit
from cluster import PREEMPTING, PREEMPTION, Master, Node, app_text, ask, configure, submission
from harness import RELEASE, Store, wait_for
from web import HTTP, Web

HOUR = 3_600_000
LOOKS = {"light": ("light", 1400), "dark": ("dark", 1400), "narrow": ("light", 400)}
SETTINGS = {
    **{key: value for key, value in PREEMPTING.items() if not key.startswith("root.")},
    f"{PREEMPTION}max_wait_before_kill": 600_000,
    f"{PREEMPTION}monitoring_interval": 500,
    "yarn.resourcemanager.reservation-system.enable": "true",
    "user-limit-factor": 10,
    "root.queues": "etl,analytics,research,pipelines",
    "root.etl.capacity": 30,
    "root.etl.maximum-capacity": 70,
    "root.etl.queues": "batch,streaming",
    "root.etl.batch.capacity": 60,
    "root.etl.streaming.capacity": 40,
    "root.etl.streaming.maximum-capacity": 50,
    "root.analytics.capacity": 25,
    "root.analytics.maximum-capacity": 60,
    "root.research.capacity": 15,
    "root.research.maximum-capacity": 50,
    "root.pipelines.capacity": 30,
    "root.pipelines.reservable": "true",
    "root.pipelines.instantaneous-max-capacity": 100,
    "root.pipelines.average-capacity": 100,
}
WORK = [
    ("batch", "etl", "Compact clickstream", 130),
    ("batch", "etl", "Load orders", 110),
    ("streaming", "kafka", "Sessionise events", 75),
    ("research", "mei", "Train ranking model", 170),
    ("research", "omar", "Embedding sweep", 120),
    ("analytics", "ann", "Weekly retention", 60),
    ("pipelines", "billing", "Invoice run", 95),
]
# Name, user, hours from now, hours, gigabytes, and the hours after which it recurs.
BOOKINGS = [
    ("Log ingest", "etl", 0.5, 0.75, 25, 2),
    ("Feature store", "mei", 0.1, 21, 40, 0),
    ("Invoice run", "billing", 1, 4, 90, 24),
    ("Fraud scoring", "risk", 3, 6, 55, 0),
    ("Index rebuild", "search", 7, 5, 100, 0),
    ("Model training", "mei", 11, 7, 60, 0),
    ("Monthly close", "billing", 14, 3, 95, 0),
    ("Log archive", "ops", 19, 3, 110, 24),
]


class Stage:
    def __init__(self, store):
        self.connection, self.random = store.connect(), Random(1)
        self.nodes = [Node(f"worker-{number:02}.example.org", 32).register(self.connection) for number in range(1, 25)]

    def launch(self):
        for node in self.random.sample(self.nodes, len(self.nodes)):
            for launch in node.heartbeat(self.connection):
                return node, launch.container, Master(launch.container.id.app_attempt_id).register(self.connection)
        return self.launch()

    def submit(self, queue, user, name):
        app = ask(self.connection, new_app={}).app_id
        context = submission(app, queue=queue.encode(), application_name=name.encode(), applicationType=b"SPARK")
        ask(self.connection, submit={**context, "user": user.encode()})
        return app

    def finish(self, queue, user, name, crashes):
        app = self.submit(queue, user, name)
        for number in range(2):
            node, container, master = self.launch()
            if number >= crashes:
                ask(self.connection, finish_master={"attempt": master.id, "status": "APP_SUCCEEDED"})
            node.end(next(key for key, each in node.running.items() if each == container))
            node.heartbeat(self.connection)
            if number >= crashes:
                break
        return app

    def run(self, queue, user, name, containers):
        self.submit(queue, user, name)
        master = self.launch()[2]
        master.allocate(self.connection, containers)
        for node in self.nodes * 8:
            node.heartbeat(self.connection)
        for container in master.allocate(self.connection, 0):
            next(node for node in self.nodes if node.id["host"] == container.nodeId.host).start(container)
        return master

    def book(self, name, user, wait, hours, gigabytes, period):
        arrival = (int(time.time() * 1000 + wait * HOUR) // 900_000 + 1) * 900_000
        stage = {
            "capability": {"memory": 1024, "virtual_cores": 1},
            "num_containers": gigabytes,
            "concurrency": gigabytes,
        }
        definition = {
            "arrival": arrival,
            "deadline": arrival + int(hours * HOUR),
            "reservation_name": name.encode(),
            "recurrence_expression": b"%d" % (period * HOUR),
            "reservation_requests": {"reservation_resources": [{**stage, "duration": int(hours * HOUR)}]},
        }
        new = ask(self.connection, new_reservation={}).reservation_id
        booking = {"id": new, "user": user.encode(), "queue": b"pipelines", "definition": definition}
        ask(self.connection, submit_reservation=booking)


def make_busy(store):
    """Returns the id of an app that failed."""
    stage = Stage(store)
    for booking in BOOKINGS:
        stage.book(*booking)
    ended = [stage.finish(*work[:3], crashes=2 * (number % 5 == 4)) for number, work in enumerate(WORK * 2)]
    masters = [stage.run(*work) for work in WORK]
    masters[5].allocate(stage.connection, 120)
    wait_for(lambda: b"CONTAINER" in store.run("preemption", status=None).stdout, "a round with victims")
    return app_text(ended[4])


def simulate(store, conf):
    random, jobs = Random(2), [{"num.nodes": 60}]
    for number in range(90):
        queue, user, name, size = random.choice(WORK)
        tasks = [{"count": size // 8, "container.duration.ms": random.randrange(200, 900) * 1000} for _ in range(4)]
        start = {"job.start.ms": random.randrange(2 * HOUR), "job.tasks": tasks}
        jobs.append({"job.id": f"{name} {number}", "job.queue.name": queue, "job.user": user, **start})
    page = store.folder / "simulation.html"
    store.run("simulate", "-", "--html", page, *conf, stdin=json.dumps(jobs).encode(), where=())
    return page.as_uri()


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch), RELEASE) as store, chromium() as browser:
        conf = configure(store, SETTINGS)
        failed = make_busy(store.serve(*HTTP, *conf))
        views = ("health", "queues", "nodes", "apps", "reservations", "preemption")
        urls = {view: f"{Web(store).url}#{view}" for view in views}
        urls |= {"app": f"{urls['apps']}/{failed}", "simulation": simulate(store, conf)}
        for look, (scheme, width) in LOOKS.items():
            page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
            for name, url in urls.items():
                visit(page, url)
                page.screenshot(path=folder / f"{name}-{look}.png", full_page=True)
        page.set_viewport_size({"width": 1260, "height": 755})
        visit(page, urls["reservations"])
        page.screenshot(path=folder / "readme.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
