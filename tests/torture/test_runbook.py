"""Every command in docs/runbook.md, taken from that page, in the trouble that its part is for."""

import os
import re
import subprocess

import model
import protocol_pb2 as rpc
import pytest
from cluster import TWO_QUEUES, configure
from harness import RELEASE, ROOT, Store, app, wait_for
from members import Members
from test_full_disk import ResourceManager, fill_disk
from test_full_disk import store as small_disk  # noqa: F401
from zookeeper import ZooKeeper

PARTS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/runbook.md").read_text(), re.M | re.S))
FIRST, SECOND = "application_1_0001", "application_1_0002"


class Part:
    """Runs the part's blocks of commands in turn. Use it in a `with`, which fails if any is left."""

    def __init__(self, title, store, settings=TWO_QUEUES, **variables):
        self.blocks = [block.strip().splitlines() for block in re.findall(r"```sh\n(.*?)```", PARTS[title], re.S)]
        self.folder = store.folder
        (self.folder / "backups").mkdir(exist_ok=True)
        self.variables = {
            **os.environ,
            "PATH": f"{RELEASE.parent}:{os.environ['PATH']}",
            "DATA": store.data,
            "CONF": configure(store, settings)[1],
            "BACKUPS": self.folder / "backups",
            **variables,
        }

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        assert failure or not self.blocks

    def step(self, *statuses):
        """Gives what each command of the next block printed."""
        printed = []
        for line, status in zip(self.blocks.pop(0), statuses, strict=True):
            run = subprocess.run(line, shell=True, cwd=self.folder, env=self.variables, capture_output=True, text=True)
            assert run.returncode == status, f"{line}: {run.stdout}{run.stderr}"
            printed.append(run.stdout)
        return printed


def running(store, *queues):
    for number, queue in enumerate(queues, 1):
        context = {"queue": queue, "am_container_spec": {}, "resource": {"memory": 1024, "virtual_cores": 1}}
        store.put("app", app(number, application_submission_context=context))
        store.put("attempt", {"id": f"appattempt_1_{number:04}_000001"})
    return store


def records(store):
    return [store.json("list", kind, "--secrets") for kind in ("apps", "attempts")]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, RELEASE) as made:
        yield made


def test_every_part_is_tried():
    source = (ROOT / "tests/torture/test_runbook.py").read_text()
    assert set(re.findall(r'Part\("([A-Z].*?)"', source)) == set(PARTS)


def test_moving_from_zookeeper_and_back(store, tmp_path):
    expected = records(running(store, "a", "b"))
    (tmp_path / "new").mkdir()
    with ZooKeeper(tmp_path) as zookeeper, Store(tmp_path / "new", RELEASE, journal=None) as new:
        store.run("export", zookeeper.url())
        with Part("Moving from ZooKeeper", new, ZK=zookeeper.url("")) as part:
            part.step(0, 0)
            part.step(0, 0)
            holder = new.serve().connect()
            holder.claim("rm1")
            assert "rm1 (live)" in part.step(0)[0]
        assert new.json(
            "list", "apps", where=("--server", new.urls["tcp"], "--credentials", new.folder / "rm.credentials")
        )
        with Part("Moving back to ZooKeeper", new, ZK=zookeeper.url("")) as part:
            part.step(0)
        store.run("remove", FIRST, SECOND)
        store.run("import", zookeeper.url("/rmstore-2"))
        assert records(new) == records(store) == expected


def test_an_app_that_stops_the_resource_manager(store):
    expected = records(running(store, "a", "gone").serve())
    original = store.run("get", SECOND, "--raw").stdout
    settings = {**TWO_QUEUES, "yarn.scheduler.capacity.application.fail-fast": "true"}
    with Part("The RM will not start", store, settings, APP=SECOND) as part:
        assert re.search(rf"{SECOND} +KILLED +yes", part.step(0, 0, 1)[2])
        part.step(0, 0)
        assert store.ids("apps") == [FIRST]
        part.step(0)
        assert records(store) == expected
        store.run("quarantine", SECOND)
        part.step(0, 0)
    kept = store.folder / "backups" / SECOND
    assert kept.read_bytes() == original and kept.stat().st_mode & 0o777 == 0o600
    assert store.ids("apps") == [FIRST] and store.status()["alarms"] == []


def test_a_full_disk(small_disk):  # noqa: F811
    store = small_disk.serve("--reserve", "1M")
    manager = ResourceManager(store, "rm1", {})
    for number in range(400):
        assert manager.submit(number).code == rpc.OK
    ballast = fill_disk(store, "ballast")
    refused = next(number for number in range(400, 4000) if manager.submit(number).code == rpc.FULL)
    with Part("The disk is full", store) as part:
        status, usage = part.step(0, 0)
        assert "is full" in status and "LARGEST" in usage
        manager.write(*(model.remove(model.app_id(1, number)) for number in range(1, refused)))
        ballast.unlink()
        wait_for(lambda: store.status()["alarms"] == [], "the alarm to clear")
        before = store.status()["file_bytes"]
        part.step(0)
    assert store.status()["file_bytes"] < before - 6_000_000
    assert manager.submit(refused).code == rpc.OK and manager.connection.load() == manager.records


def test_a_damaged_store(store):
    expected = records(running(store, "a", "b"))
    reader = store.credentials("reader")
    with open(store.data / "data.mdb", "r+b") as tables:
        tables.write(bytes(8192))
    assert "repair" in store.error("verify")
    with Part("The store is damaged", store) as part:
        part.step(0, 0)
        part.step(0, 0, 0)
    assert records(store.serve()) == expected
    assert store.json("list", "apps", where=("--server", store.urls["tcp"], "--credentials", reader))


def test_restoring_a_backup(store):
    running(store, "a", "b").serve()
    with Part("Restoring a backup", store, APP=SECOND) as part:
        part.step(0)
        store.stop()
        (store.data / "data.mdb").write_bytes(b"")
        listed = part.step(0, 0)[1]
        assert FIRST in listed and SECOND in listed
        part.step(0)
    assert store.serve().ids("apps") == [FIRST]


def test_a_lost_member_and_then_a_lost_majority(tmp_path):
    with Members(tmp_path, program=RELEASE) as members:
        first, second, lost = members
        expected = records(running(first, "a", "b"))
        lost.kill()
        new = members.members[2] = members.new(like=lost)
        with Part("A member is lost", first, NAME=new.name, PEER=new.peer, URL=new.url, MEMBERS=members.urls()) as part:
            part.step(0, 0, 0)
            part.variables["DATA"] = new.data
            part.step(0, 0)
            members.serve(new)
            members.settle()
            assert "All agree" in part.step(0, 0)[1]
        for member in members:
            member.kill()
        with Part("The majority is lost", new) as part:
            assert "log ends at" in part.step(0)[0]
            part.step(0)
        assert records(members.serve(new)) == expected
