"""One store, whatever serves it, and the means to measure a job on it."""

import json
import os
import random
import re
import shlex
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cluster import PREEMPTION, configure
from harness import BUILD, RELEASE, Store
from members import Members
from web import Web

LIBRARY_USER = BUILD / "bench/wide"
STORED = 1700000000000  # As in wide.h.
PATIENCE = "600"  # Seconds. A slow job is a figure, not a failure.
QUEUES = [f"q{number}" for number in range(100)]
KEPT_APPS = "yarn.resourcemanager.max-completed-applications"
SETTINGS = {
    "root.queues": ",".join([*QUEUES, "planned"]),
    **{f"root.{queue}.capacity": 0.5 for queue in QUEUES},
    "root.planned.capacity": 50,
    "root.planned.reservable": "true",
    "maximum-applications": 10_000_000,
    "maximum-am-resource-percent": 1,
    KEPT_APPS: 10_000_000,
    "yarn.resourcemanager.reservation-system.enable": "true",
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    f"{PREEMPTION}observe_only": "true",
    "yarn.am.liveness-monitor.expiry-interval-ms": 86_400_000,
    "yarn.nm.liveness-monitor.expiry-interval-ms": 86_400_000,
}


@dataclass(frozen=True)
class Size:
    name: str
    apps: int = 3  # Each has an attempt.
    live: int = 1
    tokens: int = 2
    reservations: int = 1
    nodes: int = 10
    files: int = 10  # In the launch context of the app that one-record jobs act on.


SIZES = [
    Size("small"),
    Size("large", apps=1_000_000, live=10_000, tokens=1_000_000, reservations=1_000, nodes=10_000),
    Size("20MB", files=106_000),
]


@dataclass
class Figures:
    seconds: float = 0
    own_bytes: int = 0
    server_bytes: int = 0
    write_seconds: float = 0


def private_bytes(process):
    """Mapped pages of the store are left out, since the kernel takes them back at will."""
    with suppress(OSError, IndexError, AttributeError):
        return int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) << 10
    return 0


def occurrences(text, path):
    count, tail, wanted = 0, b"", text.encode()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            count += (tail + chunk).count(wanted)
            tail = chunk[len(chunk) - len(wanted) + 1 :]
    return count


def filled(size, seed, folder):
    """The data directory of a stopped store, which is made unless `folder` has it from an earlier run."""
    done, draft = folder / f"{size.name}-{seed}", folder / "draft"
    if not done.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        with Store(draft, RELEASE, journal="8M").serve("--keep-history", "520w") as store:
            counts = map(str, (seed, size.apps, size.live, size.tokens, size.reservations, size.files))
            subprocess.run([LIBRARY_USER, store.data, "", "fill-store", *counts], check=True, stdout=subprocess.DEVNULL)
        draft.rename(done)
    return done / "data"


class Stage(ExitStack):
    """A copy of a filled store. Jobs are lines of text, in which {name} stands for one of the `facts`."""

    def __init__(self, size, seed, original, folder):
        super().__init__()
        folder.mkdir()
        self.callback(shutil.rmtree, folder)
        self.members = self.enter_context(Members(folder, count=0, program=RELEASE, journal="8M"))
        self.store = self.members.new()
        shutil.copytree(original, self.store.data)
        os.sync()
        self.size, self.folder, self.output = size, folder, folder / "output"
        self.role = self.writer = self.child = None
        self.callback(self.stop_writer)
        self.callback(lambda: self.child and self.child.kill())
        dice = random.Random(seed)
        finished = f"{STORED}_{dice.randint(1, size.apps - size.live):04}"
        self.facts = {
            **vars(size),
            "records": 2 * size.apps + size.tokens + size.reservations + 1,
            "removed": size.apps // 10,
            "containers": 10 * size.live,
            "app": f"application_{STORED}_{size.apps:04}",
            "finished": f"application_{finished}",
            "attempt": f"appattempt_{finished}_000001",
            "token": f"RMDelegationToken_{dice.randint(1, size.tokens)}",
            "reservation": f"reservation_{STORED}_{dice.randint(1, size.reservations):04}",
            "node": f"node{dice.randrange(size.nodes)}.example.org:8041",
            "data": self.store.data,
            "conf": configure(self.store, SETTINGS)[1],
            "files": folder,
            "new": folder / "new",
        }
        self.prepare_files()

    def prepare_files(self):
        for name, job in (("app.bin", "get {app} --raw"), ("app.json", "get {app} --json --secrets")):
            self.run(job)
            self.output.rename(self.folder / name)
        job = {"job.count": self.size.live, "job.queue.name": "q0", "job.tasks": [{"container.duration.ms": 1000}]}
        (self.folder / "trace.json").write_text(json.dumps([{"num.nodes": self.size.nodes}, job]))

    def fill_in(self, text):
        return str(text).format_map(self.facts)

    def holds(self, text, least):
        return occurrences(self.fill_in(text), self.output) >= int(self.fill_in(least))

    def remember(self, name):
        """Makes a fact of the id that the last job printed."""
        self.facts[name] = json.loads(self.output.read_bytes())["id"]

    # The server

    @property
    def tls(self):
        """The credentials with which jobs reach it over TLS, or None if they use its socket."""
        return self.role and self.store.credentials(self.role)

    def serve(self):
        http = "https://127.0.0.1:0" if self.tls else "127.0.0.1:0"
        self.store.serve("--conf", self.facts["conf"], "--http", http)

    def stop(self):
        self.stop_writer()
        if self.store.server:
            self.store.stop()

    def evict(self):
        self.stop()
        for path in self.store.data.iterdir():
            if path.is_file():
                with open(path, "rb") as file:
                    os.fsync(file.fileno())
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def start_writer(self, scenario="keep-putting"):
        command = [LIBRARY_USER, self.store.data, "", *self.fill_in(scenario).split()]
        self.writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def stop_writer(self):
        writer, self.writer = self.writer, None
        if writer:
            writer.communicate()

    def longest_write(self):
        """Since it was last asked."""
        if not self.writer:
            return 0
        self.writer.stdin.write(b"?")
        return next(float(line.split()[1]) for line in self.writer.stdout if line.startswith(b"longest"))

    # Jobs

    def spawn(self, command):
        with open(self.output, "wb") as output:
            started = time.perf_counter()
            self.child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
            complaint = self.child.communicate()[1]
            seconds = time.perf_counter() - started
        assert self.child.returncode == 0, complaint.decode()
        return seconds

    def command(self, words):
        if words[0] == "simulate" or "--data" in words:
            return self.spawn([RELEASE, *words])
        remote = self.tls and ("--server", self.store.urls["tls+tcp"], "--credentials", self.tls)
        patience = ("--timeout", PATIENCE)
        return self.spawn([RELEASE, *words, *(remote or ("--data", self.store.data)), *patience])

    def call(self, name, scenario):
        place = (self.store.urls["tls+tcp"], self.tls) if self.tls else (self.store.data, "")
        self.spawn([LIBRARY_USER, *place, *scenario])
        return float(dict(line.split() for line in self.output.read_text().splitlines())[name])

    def get(self, path):
        """On a new connection."""
        connection = Web(self.store, self.tls and ssl.create_default_context(cafile=self.tls)).connect()
        connection.timeout = int(PATIENCE)
        headers = {"Authorization": b"Bearer " + self.store.secret(self.role)} if self.tls else {}
        with open(self.output, "wb") as output:
            started = time.perf_counter()
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            shutil.copyfileobj(response, output)
            seconds = time.perf_counter() - started
        connection.close()
        assert response.status == 200, self.output.read_text()
        return seconds

    def run(self, job):
        """Gives its seconds. It is a function of the stage, a command, "GET PATH", or "bobbin_CALL SCENARIO..."."""
        self.child = None
        if callable(job):
            started = time.perf_counter()
            job(self)
            return time.perf_counter() - started
        words = [self.fill_in(word) for word in shlex.split(job)]
        if words[0] == "GET":
            return self.get(words[1])
        return self.call(words[0], words[1:]) if words[0].startswith("bobbin_") else self.command(words)

    @contextmanager
    def watching_memory(self, figures):
        ended = threading.Event()

        def watch():
            while True:
                is_last = ended.wait(0.005)
                figures.own_bytes = max(figures.own_bytes, private_bytes(self.child))
                figures.server_bytes = max(figures.server_bytes, private_bytes(self.store.server))
                if is_last:
                    return

        (watcher := threading.Thread(target=watch)).start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()

    def measure(self, job):
        figures = Figures()
        self.output.unlink(missing_ok=True)
        self.longest_write()
        with self.watching_memory(figures):
            figures.seconds = self.run(job)
        figures.write_seconds = self.longest_write()
        return figures
