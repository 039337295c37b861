"""Runs the real bobbin through a store's life under the shim, and keeps one list of all that it did and promised."""

import functools
import shutil
import subprocess
import time
from collections import namedtuple
from random import Random

import model
import protocol_pb2 as rpc
from disk import Disk
from harness import BUILD, RELEASE, Store

SHIM = BUILD / "shim.so"
JOURNAL_BYTES = 48 << 10
COUNTED = {"mkdir", "create", "write", "allocate", "rename", "sync", "failed-sync"}
# A sync's site is the path to it from the nearest of these functions.
ENTRANCES = {"store_init", "store_open", "store_write", "store_commit", "store_close", "compaction_step"}
ENTRANCES |= {"space_allocate", "grants_add", "load_authority"}

# Besides the shim's: "promise", with a name and a value in `data`, and "image", which replaces the disk.
Event = namedtuple("Event", "operation name number data stack", defaults=("", 0, b"", ""))


def shimming(store, **settings):
    return {"LD_PRELOAD": SHIM, "SHIM_DATA": store.data, **{f"SHIM_{name}": value for name, value in settings.items()}}


def read_trace(path):
    with open(path, "rb") as trace:
        while (line := trace.readline().decode()).endswith("\n"):
            operation, rest = line[:-1].split(" ", 1)
            name, number, size, stack = rest.rsplit(" ", 3)
            yield Event(operation, name, int(number), trace.read(int(size)), stack)


@functools.cache
def site_of(operation, stack):
    command = ["addr2line", "--functions", "--inlines", "--basenames", "--exe", RELEASE, *stack.split(",")[:-1]]
    lines = subprocess.check_output(command, text=True).splitlines()
    path = []
    for function, place in zip(lines[::2], lines[1::2], strict=True):
        if function in ENTRANCES:
            return " > ".join([function, *reversed(path), operation])
        path.append(f"{function} ({place.split()[0]})")
    raise AssertionError(f"add the function that this sync serves to ENTRANCES: {path}")


def write_image(data, image):
    shutil.rmtree(data, ignore_errors=True)
    if image is not None:
        data.mkdir()
        for name, contents in image.items():
            (data / name).parent.mkdir(exist_ok=True)
            (data / name).write_bytes(contents)


def read_image(data):
    return {str(path.relative_to(data)): path.read_bytes() for path in data.rglob("*") if path.is_file()}


class Writer:
    """A client with records of its own. It repeats a request until it is answered, across any restart."""

    def __init__(self, cluster, alone, keeps_history):
        self.cluster, self.alone, self.number, self.unanswered, self.refusals = cluster, alone, 0, None, 0
        self.next_size = 0
        self.history = [{}]  # Its records after each batch.
        self.summaries = [frozenset()]  # The same for its apps in history, if that is kept and the disk has room.
        self.keeps_history, self.met_full_disk = keeps_history, False

    def send(self, connection, random):
        if not self.number:
            self.number = connection.call(enrol=rpc.Empty()).client
        if not self.unanswered:
            size = JOURNAL_BYTES + 9000 if len(self.history) % 12 == 0 else 0
            size, self.next_size = self.next_size or size, 0
            changes, records = model.random_batch(random, self.cluster, self.history[-1], size)
            if self.alone and len(self.history) % 29 == 0:
                changes, records = [rpc.Change(action=rpc.Change.REMOVE_ALL)], {}
            self.summaries.append(model.summarised(self.summaries[-1], self.history[-1], changes))
            self.history.append(records)
            self.unanswered = {"client": self.number, "sequence": len(self.history), "write": {"changes": changes}}
        connection.send(connection.request(**self.unanswered), self.cluster << 20 | len(self.history) - 1)

    def receive(self, connection):
        reply = connection.receive()
        assert reply.code in (rpc.OK, rpc.FULL), reply.message
        if reply.code == rpc.FULL:
            self.history[-1], self.summaries[-1] = self.history[-2], self.summaries[-2]
        self.refusals += reply.code == rpc.FULL
        self.unanswered = None


class Scenario:
    """`fault` is a kind and the number of the operation to spoil, counted over the whole scenario."""

    def __init__(self, folder, seed, writers=1, fault=None, keeps_history=False):
        self.store = Store(folder, RELEASE, journal=None)
        self.random, self.fault = Random(seed), fault
        self.writers = [Writer(cluster, writers == 1, keeps_history) for cluster in range(1, writers + 1)]
        self.events, self.claim, self.generation = [], None, 0
        self.compactions, self.compacting = 0, False
        self.options = ("--keep-history", "30d") if keeps_history else ()
        write_image(self.store.data, None)

    def promise(self, name, value):
        self.events.append(Event("promise", name, data=value))

    def was_spoiled(self):
        return any(event.operation == "fault" for event in self.events)

    def environment(self, kill_at, **settings):
        kind, at = self.fault if self.fault and not self.was_spoiled() else ("none", 0)
        at -= sum(event.operation in COUNTED for event in self.events)
        trace = self.store.folder / "trace"
        trace.write_bytes(b"")
        self.promise("stopped", False)
        shim = {"DATA": self.store.data, "TRACE": trace, "FAULT": kind, "AT": at, "KILL": kill_at or 0, **settings}
        return {"LD_PRELOAD": SHIM, **{f"SHIM_{name}": str(value) for name, value in shim.items()}}

    def collect(self, status, message):
        """A program may fail only if it met a fault, and must then say why."""
        events = list(read_trace(self.store.folder / "trace"))
        spoiled, killed = (any(event.operation == kind for event in events) for kind in ("fault", "killed"))
        self.events += events
        named = any(cause in message for cause in ("Input/output error", "No space left"))
        assert status == -9 if killed else status == 0 or (spoiled and status == 1 and named), message
        used_journal = any(event[:2] == ("write", "journal") and event.number for event in events)
        self.promise("stopped", status == 0 and used_journal and not spoiled)
        return status == 0

    def command(self, *arguments, kill_at=None):
        result = self.store.run(*arguments, status=None, env=self.environment(kill_at))
        return self.collect(result.returncode, result.stderr.decode())

    def init(self):
        while not self.command("init", "--journal", str(JOURNAL_BYTES)):
            if (self.store.data / "data.mdb").exists():
                return
        self.promise("store", True)

    def credentials(self):
        name = self.store.folder / f"credentials-{self.random.random()}"
        name.unlink(missing_ok=True)
        if self.command("credentials", "--role", "reader", "--output", name):
            self.promise("authority.pem", (self.store.data / "authority.pem").read_bytes())
            self.promise("secret", name.read_bytes().split(b"secret: ")[1].split()[0])

    def compact(self, kill_at=None):
        self.promise("wiped", self.command("compact", kill_at=kill_at))

    def hold(self, connection):
        """Now and then a new holder claims the store, unless a write of the old one's is still unanswered."""
        if self.generation and not any(writer.unanswered for writer in self.writers) and self.random.random() < 0.4:
            self.claim, self.generation = None, 0
        self.claim = self.claim or connection.numbered(claim=rpc.Claim(name=b"holder"))
        self.generation = self.generation or connection.exchange(self.claim).generation

    def compact_a_step(self, connection):
        """Once a compaction has ended, well or not, the next call begins another."""
        reply = connection.call(compact={"id": self.compactions + 1, "begin": not self.compacting})
        self.compacting = bool(reply.compaction.step)
        self.compactions += not self.compacting
        assert reply.code == rpc.OK or self.fault, reply.message

    def work(self, rounds, idle, compacting):
        connections = {writer: self.store.connect() for writer in self.writers}
        self.hold(self.store.connect())
        for connection in connections.values():
            connection.generation = self.generation
        admin, self.compacting = self.store.connect(), False
        for _ in range(rounds):
            active = self.random.sample(self.writers, self.random.randint(1, len(self.writers)))
            for writer in active:
                writer.send(connections[writer], self.random)
            for writer in active:
                writer.receive(connections[writer])
            if compacting:
                self.compact_a_step(admin)
        if idle:
            time.sleep(0.3)

    def serve(self, rounds, kill_at=None, idle=False, reserve=None, compacting=False, **shim):
        self.promise("wiped", False)
        reserve = reserve or self.random.choice(["256K", "512K", "1M"])
        try:
            if self.store.start("--reserve", reserve, *self.options, env=self.environment(kill_at, **shim)):
                self.work(rounds, idle, compacting)
                self.store.server.terminate()
        except (ConnectionError, FileNotFoundError):
            pass  # The server has met its fault, as collect checks.
        except Exception:
            self.store.kill()
            raise
        return self.collect(self.store.wait(), self.store.log())

    def serve_on_full_disk(self, rounds, kill_at=None, first_size=0):
        """With a reserve far above the file size, puts have only the free pages, and some are undone and refused."""
        while not (self.serve(1) and all(writer.number for writer in self.writers)):
            pass
        self.writers[0].next_size = first_size
        for writer in self.writers:
            writer.met_full_disk = True
        self.serve(rounds, kill_at, reserve="16M", FULL=1)

    def replace_disk(self, image, synced):
        write_image(self.store.data, image)
        self.events.append(Event("image", number=synced, data=image))

    def power_cut(self):
        disk = Disk()
        for event in self.events:
            disk = Disk(event.data, event.number) if event.operation == "image" else disk
            disk.apply(event)
        self.replace_disk(disk.image(self.random), synced=True)

    def copy_in(self):
        """As `cp` leaves a restored directory: all in the cache and nothing on the disk."""
        files = [path for path in self.store.data.iterdir() if path.name in ("data.mdb", "journal")]
        self.replace_disk({path.name: path.read_bytes() for path in files}, synced=False)


def whole_life(scenario):
    """Every command that writes, once. Add new ones here: each of their operations is then failed and cut in turn."""
    scenario.init()
    scenario.serve(14)
    scenario.serve(9, kill_at=20)
    scenario.serve_on_full_disk(9, first_size=500_000)  # Which cannot fit.
    scenario.serve(11, compacting=True)
    scenario.credentials()
    scenario.compact()
    scenario.serve(3)
    return scenario


def random_life(scenario):
    random = scenario.random
    scenario.init()
    for _ in range(6):
        choice = random.random()
        kill_at = random.choice([None, random.randint(1, 8), random.randint(1, 30), random.randint(20, 120)])
        if choice < 0.15:
            scenario.compact(kill_at)
        elif choice < 0.2:
            scenario.credentials()
        elif choice > 0.85:
            scenario.serve_on_full_disk(random.randint(3, 12), kill_at)
        else:
            scenario.serve(random.randint(3, 25), kill_at, idle=choice < 0.3, compacting=choice > 0.65)
        if random.random() < 0.4:
            scenario.power_cut()
    return scenario
