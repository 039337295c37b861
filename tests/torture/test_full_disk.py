"""A real file system fills up. It is mounted in a namespace of its own; ext4, in the whole run only, needs root."""

import errno
import itertools
import subprocess
from pathlib import Path
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from effort import effort
from harness import RELEASE, Store, wait_for
from members import loopback_hosts
from migration import FORMATS, beside, contents

MOUNTS = {
    "tmpfs": ("--map-root-user", "mount -t tmpfs -o size=48m none disk"),
    "ext4": ("--propagation=private", "truncate -s 56m image && mkfs.ext4 -q -m 0 image && mount -o loop image disk"),
}


@pytest.fixture(params=effort(["tmpfs"], list(MOUNTS)))
def store(request, tmp_path):
    (tmp_path / "disk").mkdir()
    option, mount = MOUNTS[request.param]
    command = ["unshare", "--mount", option, "sh", "-c", f"{mount} && echo mounted && cat"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as namespace:
        assert namespace.stdout.readline() == b"mounted\n"
        with Store(tmp_path, RELEASE, journal=None) as made:
            made.data = Path(f"/proc/{namespace.pid}/root{tmp_path}/disk/data")
            made.run("init", "--journal", "1M")
            yield made


def fill_disk(store, name):
    path = store.data.parent / name
    with open(path, "wb", buffering=0) as file, pytest.raises(OSError) as full:
        while True:
            file.write(bytes(1024))
    assert full.value.errno == errno.ENOSPC
    return path


class ResourceManager:
    """Writes as Hadoop's class does: only a new app leaves the reserve alone."""

    def __init__(self, store, name, records):
        self.connection, self.records, self.random = store.connect(), records, Random(name)
        self.connection.claim(name)
        assert self.connection.load() == records
        self.write(model.put_token(len(records), name.encode()))

    def try_write(self, *changes):
        reply = self.connection.write(*changes)
        for change in changes if reply.code == rpc.OK else []:
            self.records = model.apply(self.records, change)
        return reply

    def write(self, *changes):
        reply = self.try_write(*changes)
        assert reply.code == rpc.OK, reply.message

    def submit(self, number):
        return self.try_write(model.put_app(1, number, self.random.randbytes(20_000), new=True))

    def finish(self, number):
        self.write(model.put_app(1, number, self.random.randbytes(21_000)))
        self.write(model.put_attempt(1, number, 1, self.random.randbytes(1500)))
        self.write(model.put_app(1, number, self.random.randbytes(500), live=False))


def test_a_full_disk_refuses_new_apps_only_and_clears_by_itself(store, report):
    ballast = store.data.parent / "ballast"
    ballast.write_bytes(bytes(20 << 20))
    first = ResourceManager(store.serve("--reserve", "4M"), "rm1", {})
    accepted = next(number for number in itertools.count() if first.submit(number).code != rpc.OK)
    fill_disk(store, "rest")
    refusal = first.submit(accepted)
    assert accepted > 500 and refusal.code == rpc.FULL and "the disk is full" in refusal.message
    assert "is full" in store.status()["alarms"][0]
    assert first.try_write(model.put_app(1, 0, first.random.randbytes(8 << 20))).code == rpc.FULL, "beyond the reserve"
    for number in range(100):
        first.finish(number)

    store.kill()
    second = ResourceManager(store.serve("--reserve", "4M"), "rm2", first.records)
    for number in range(100, 130):
        second.finish(number)
    store.stop()
    assert "Free some space" in store.error("compact")

    third = ResourceManager(store.serve("--reserve", "4M"), "rm3", second.records)
    refused = next(number for number in itertools.count(accepted) if third.submit(number).code != rpc.OK)
    third.write(*(model.remove(model.app_id(1, number)) for number in range(400)))
    wait_for(lambda: third.submit(refused).code == rpc.OK, "removals to make room")

    refused = next(number for number in itertools.count(refused + 1) if third.submit(number).code != rpc.OK)
    assert store.status()["alarms"]
    ballast.unlink()
    wait_for(lambda: not store.status()["alarms"], "the alarm to clear")
    assert third.submit(refused).code == rpc.OK
    assert third.connection.load() == third.records and store.json("verify")[0]["problems"] == 0
    report(f"full disk: {accepted} apps filled it")


def test_removals_on_a_full_disk_succeed_and_leave_no_history(store):
    manager = ResourceManager(store.serve("--reserve", "4M", "--keep-history", "1d"), "rm1", {})
    manager.write(*(model.put_app(1, number, b"done", live=False) for number in range(4)))
    manager.write(model.remove(model.app_id(1, 0)), model.remove(model.app_id(1, 1)))
    ballast = fill_disk(store, "rest")
    next(number for number in itertools.count(10) if manager.submit(number).code != rpc.OK)
    manager.finish(10)
    manager.write(*(model.put_app(1, number, manager.random.randbytes(30_000)) for number in range(11, 21)))
    manager.write(model.remove(model.app_id(1, 2)))
    store.run("forget", model.app_id(1, 0))
    assert store.ids("history") == [model.app_id(1, 1)]
    ballast.unlink()
    wait_for(lambda: not store.status()["alarms"], "the alarm to clear")
    manager.write(model.remove(model.app_id(1, 3)))
    assert store.ids("history") == [model.app_id(1, 3), model.app_id(1, 1)]
    assert manager.connection.load() == manager.records


@pytest.mark.parametrize("is_member", [False, True])
def test_no_batch_is_refused_for_the_room_that_its_summaries_would_take(store, is_member):
    if is_member:
        host = loopback_hosts()[0]
        store.run("cluster", "init", "--name", "a", "--peer", f"{host}:7401", "--url", f"tls+tcp://{host}:7400")
    store.serve("--reserve", "4M", "--keep-history", "1d")
    wait_for(lambda: store.connect().call(status={}).status.history_ms, "the setting")
    manager = ResourceManager(store, "rm1", {})
    manager.write(*(model.put_app(1, number, live=False) for number in range(200)))
    fill_disk(store, "ballast")
    manager.write(model.put_app(1, 500, new=True), *(model.remove(model.app_id(1, number)) for number in range(200)))
    assert manager.connection.load() == manager.records


@pytest.mark.parametrize("steps", [0, 2, 6])
def test_a_disk_that_fills_ends_a_compaction_and_harms_no_write(store, steps):
    manager, admin = ResourceManager(store.serve("--reserve", "4M"), "rm1", {}), store.connect()
    assert all(manager.submit(number).code == rpc.OK for number in range(300))
    assert admin.call(compact={"id": 1, "begin": True}).code == rpc.OK
    assert all(admin.call(compact={"id": 1}).compaction.step != "finishing" for _ in range(steps))
    ballast = fill_disk(store, "rest")
    for number in range(20):
        manager.finish(number)
    while (reply := admin.call(compact={"id": 1})).compaction.step:
        pass
    assert reply.code == rpc.FULL and "Free some space" in reply.message
    assert not (store.data / "data.mdb.new").exists() and "Free some space" in store.error("compact")
    ballast.unlink()
    store.run("compact")
    assert manager.submit(300).code == rpc.OK and manager.connection.load() == manager.records


def test_a_batch_that_touches_too_many_pages_is_refused_and_halves_get_through(store):
    manager = ResourceManager(store.serve("--reserve", "2M"), "rm1", {})
    for first in range(0, 12_000, 40):
        manager.write(*(model.put_app(1, n, manager.random.randbytes(900)) for n in range(first, first + 40)))
    fill_disk(store, "rest")
    removals = [model.remove(model.app_id(1, number)) for number in range(0, 12_000, 4)]
    request = manager.connection.numbered(write={"changes": removals})
    assert manager.connection.exchange(request).code == rpc.FULL
    (store.data.parent / "rest").unlink()
    assert manager.connection.exchange(request).code == rpc.FULL, "a repeat gets the first answer"
    fill_disk(store, "rest")
    for first in range(0, len(removals), 100):
        manager.write(*removals[first : first + 100])
    assert manager.connection.load() == manager.records


def test_a_used_up_reserve_still_allows_a_restart_a_claim_and_removals(store):
    first = ResourceManager(store.serve("--reserve", "4M"), "rm1", {})
    fill_disk(store, "rest")
    stored = 0
    for size in (100_000, 5000, 100):
        while first.try_write(model.put_app(1, stored, first.random.randbytes(size))).code == rpc.OK:
            stored += 1
    store.kill()
    second = store.serve().connect()
    second.claim("rm2")
    assert second.load() == first.records and stored > 40
    for number in range(stored):
        assert second.write(model.remove(model.app_id(1, number))).code == rpc.OK
    assert second.write(model.put_app(1, 0, first.random.randbytes(1 << 20))).code == rpc.OK


def test_scattered_free_pages_do_not_pass_for_a_reserve(store):
    manager = ResourceManager(store.serve("--reserve", "4M"), "rm1", {})
    accepted = next(number for number in itertools.count() if manager.submit(number).code != rpc.OK)
    fill_disk(store, "rest")
    for number in itertools.count():
        if manager.try_write(model.put_app(2, number, manager.random.randbytes(20_000))).code != rpc.OK:
            break
    for number in range(0, accepted, 2):
        manager.write(model.remove(model.app_id(1, number)))
    assert store.status()["free_bytes"] > 16 << 20 and store.status()["alarms"] and manager.submit(0).code == rpc.FULL
    for number in range(1, accepted, 2):
        manager.write(model.remove(model.app_id(1, number)))
    wait_for(lambda: not store.status()["alarms"], "the alarm to clear")
    assert manager.submit(0).code == rpc.OK


def test_a_sparse_copy_has_its_reserve(store):
    store.serve("--reserve", "4M").stop()
    subprocess.run(["cp", "--archive", "--sparse=always", store.data, store.data.parent / "copy"], check=True)
    store.data = store.data.parent / "copy"
    manager = ResourceManager(store.serve(), "rm1", {})
    fill_disk(store, "rest")
    for number in range(100):
        manager.write(model.put_app(1, number, manager.random.randbytes(20_000)))
    store.kill()
    assert store.serve().connect().load() == manager.records


def test_a_store_cannot_be_made_on_a_full_disk_until_there_is_room(store):
    filler, store.data = fill_disk(store, "rest"), store.data.parent / "second"
    assert "No space left" in store.error("init")
    filler.unlink()
    store.run("init")
    assert store.status()["records"]["apps"] == 0


@pytest.mark.parametrize("scheme", FORMATS)
def test_import_and_export_leave_nothing_on_a_disk_that_fills_up(store, scheme):
    origin, target = beside(store, "origin"), f"{scheme}:{store.data.parent}/target"
    assert (
        origin.serve().connect().write(*(model.put_app(1, n, Random(n).randbytes(99_000)) for n in range(90))).code
        == rpc.OK
    )
    origin.stop()
    origin.run("export", f"{scheme}:{origin.folder}/source")
    (store.data.parent / "room").write_bytes(bytes(6 << 20))
    filler = fill_disk(store, "rest")
    (store.data.parent / "room").unlink()
    before = sorted(store.data.parent.rglob("*"))
    assert "No space left" in origin.error("export", target)
    assert "No space left" in store.error("import", f"{scheme}:{origin.folder}/source")
    assert sorted(store.data.parent.rglob("*")) == before and store.ids("apps") == []
    filler.unlink()
    origin.run("export", target)
    store.run("import", target)
    assert contents(store) == contents(origin)
