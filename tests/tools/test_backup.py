"""`backup` and `restore`, as an operator uses them."""

import fcntl
import struct
import subprocess
import threading
from random import Random

import protocol_pb2 as rpc
import pytest
from harness import RELEASE, Store, app, wait_for

from records import apps_pb2, cluster_pb2

COUNTERS = ("epoch", "token-sequence")
MINUTES = 10  # No test takes so long, and the margins grow with the backup's age.


def put(record_id, value):
    return rpc.Change(action=rpc.Change.PUT, id=record_id.encode(), value=value)


def put_app(number, filler):
    own_id = {"application_id": {"cluster_timestamp": 1, "id": number}}
    record = apps_pb2.ApplicationStateData(application_submission_context=own_id, diagnostics=filler)
    return put(app(number)["id"], record.SerializeToString())


def set_counters(store, epoch, sequence):
    store.run("put", "epoch", "--raw", "-", stdin=cluster_pb2.Epoch(epoch=epoch).SerializeToString())
    store.run("put", "token-sequence", "--raw", "-", stdin=struct.pack(">i", sequence))


def counters(store):
    epoch, sequence = (store.run("get", name, "--raw").stdout for name in COUNTERS)
    return cluster_pb2.Epoch.FromString(epoch).epoch, struct.unpack(">i", sequence)[0]


def assert_ahead(store, epoch, sequence):
    now = counters(store)
    assert 0 <= now[0] - epoch - 1000 <= MINUTES and 0 <= now[1] - sequence - 1_000_000 <= 600 * MINUTES, now


def records(store):
    loaded = store.serve().connect().load()
    store.stop()
    return {name: value for name, value in loaded.items() if name not in COUNTERS}


def files(store):
    return {path.name: path.read_bytes() for path in store.data.iterdir()}


def flip(path, marker):
    contents = path.read_bytes()
    assert marker in contents
    path.write_bytes(contents.replace(marker, marker[:-1] + b"?"))


@pytest.fixture
def backup(store):
    store.put("app", app(1), app(2))
    set_counters(store, 7, 70)
    store.run("backup", store.folder / "backup")
    return store.folder / "backup"


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "fresh").mkdir()
    with Store(tmp_path / "fresh", journal=None) as made:
        yield made


def fill(connection, count, size=50_000):
    random = Random(1)
    for first in range(0, count, 20):
        assert connection.write(*(put_app(first + i, random.randbytes(size)) for i in range(20))).code == rpc.OK


def stalled_backup(store):
    """It waits for its pipe to be read."""
    command = [store.program, "backup", "-", "--data", store.data]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    return process, process.stdout.read(1)


def test_a_backup_under_writes_and_a_compaction_is_the_store_at_one_instant(store, fresh):
    """Each batch carries its own number, so no two states are alike."""
    connection, random = store.serve("--quota", "3G").connect(), Random(2)
    fill(connection, 200)
    states, done = [connection.load()], threading.Event()

    def write():
        while not done.is_set():
            *updated, removed = random.sample(range(220), 4)
            changes = [put_app(number, b"%d" % len(states)) for number in updated]
            assert connection.write(*changes, rpc.Change(action="REMOVE", id=app(removed)["id"].encode())).code == 0
            state = {**states[-1], **{change.id.decode(): change.value for change in changes}}
            states.append({name: value for name, value in state.items() if name != app(removed)["id"]})

    writer = threading.Thread(target=write)
    process, start = stalled_backup(store)
    writer.start()
    try:
        wait_for(lambda: len(states) > 20, "writes during the backup")
        store.run("compact")
        remote = ("--server", store.urls["tls+tcp"], "--credentials", store.credentials("admin"))
        store.run("backup", store.folder / "remote", where=remote)
        piped = start + process.communicate()[0]
    finally:
        done.set()
        writer.join()
    fresh.run("restore", "-", stdin=piped)
    assert records(fresh) == states[0]
    fresh.run("restore", store.folder / "remote")
    assert records(fresh) in states[20:] and fresh.status()["quota_bytes"] == 3 << 30


def test_a_stalled_backup_is_cut_off_and_the_file_does_not_grow(tmp_path):
    with Store(tmp_path, RELEASE) as store:
        connection = store.serve("--reserve", "1M").connect()
        fill(connection, 140, 1_000_000)
        fill(connection, 20, 1_000_000)
        before = store.status()["file_bytes"]
        process, _ = stalled_backup(store)
        fill(connection, 140, 1_000_000)
        assert store.status()["file_bytes"] < 1.4 * before
        assert b"cut off, because over 128" in process.communicate()[1] and process.returncode == 1


def test_a_restart_of_the_server_fails_a_backup_and_what_it_wrote_is_refused(store, fresh):
    fill(store.serve().connect(), 100)
    process, start = stalled_backup(store)
    store.kill()
    store.serve()
    rest, complaint = process.communicate()
    assert b"the server has restarted" in complaint and process.returncode == 1
    assert "cut short" in fresh.error("restore", "-", stdin=start + rest) and files(fresh) == {}


def test_only_an_admin_takes_a_snapshot(store):
    number = store.serve().connect().call(open_snapshot={}).snapshot.number
    writer = store.connect("tcp", "writer")
    for call in ({"open_snapshot": {}}, {"read_snapshot": {"number": number}}, {"close_snapshot": number}):
        assert writer.call(**call).code == rpc.DENIED


def test_a_backup_is_private_and_replaces_nothing_unasked(store, backup):
    before = backup.read_bytes()
    assert backup.stat().st_mode & 0o777 == 0o600
    store.put("app", app(3))
    assert "already exists" in store.error("backup", backup) and backup.read_bytes() == before
    assert "not a plain file" in store.error("backup", store.folder, "--force")
    assert store.json("backup", backup, "--force") == [{"records": 5, "set_aside": 0, "bytes": backup.stat().st_size}]
    assert {path.name for path in store.folder.iterdir()} == {"data", "backup"}


def test_every_cut_or_altered_backup_is_refused_and_changes_nothing(store, backup):
    whole, before, store.program = backup.read_bytes(), files(store), RELEASE
    for at in range(len(whole)):
        for bad in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            backup.write_bytes(bad)
            assert str(backup) in store.error("restore", backup)
    assert "follows its end" in store.error("restore", "-", stdin=whole + b"\n")
    assert "newer" in store.error("restore", "-", stdin=whole[:12] + b"\3" + whole[13:])
    assert files(store) == before


def test_a_restore_keeps_what_it_replaces_and_that_can_be_put_back(store, backup):
    store.put("app", app(3))
    assert ".replaced-1" in store.run("restore", backup).stdout.decode()
    assert store.json("restore", backup)[0]["kept"] == ".replaced-2"
    assert len(store.ids("apps")) == 2 and store.run("verify")
    assert {path.stat().st_mode & 0o777 for path in store.data.iterdir()} == {0o600}
    for name in ("data.mdb", "journal"):
        (store.data / f"{name}.replaced-1").rename(store.data / name)
    assert len(store.ids("apps")) == 3 and counters(store) == (7, 70)


def test_a_restore_refuses_a_store_in_use_and_a_directory_of_other_things(store, backup):
    assert "in use" in store.serve().error("restore", backup)
    assert "not empty" in store.error("restore", backup, where=("--data", store.folder))


def test_credentials_stay_with_their_directory(store, backup, fresh):
    secret = store.secret("writer")
    assert "credentials" not in store.error("restore", backup, status=0)
    assert "no credentials" in fresh.error("restore", backup, status=0)
    assert fresh.data.stat().st_mode & 0o777 == 0o700
    for name in ("grants", "authority.pem"):
        (fresh.data / name).write_bytes((store.data / name).read_bytes())
    for restored in (store, fresh):
        assert restored.serve().connect("tcp").call(status={}).code == rpc.DENIED
        connection = restored.connect("tcp")
        connection.secret = secret
        assert connection.call(status={}).code == rpc.OK


def test_no_holder_from_before_or_after_the_backup_writes_again(store, fresh):
    holders = [store.serve().connect(), store.connect()]
    holders[0].claim("before")
    repeats = [holders[0].numbered(write={"changes": [put_app(1, b"")]})]
    store.run("backup", store.folder / "backup")
    holders[1].claim("after")
    repeats.append(holders[1].numbered(claim={"name": b"again"}))
    store.kill()
    for restored in (store, fresh):
        restored.run("restore", store.folder / "backup")
        connection = restored.serve().connect()
        assert [connection.exchange(repeat).code for repeat in repeats] == [rpc.OUTCOME_UNKNOWN] * 2
        for connection.generation in (holder.generation for holder in holders):
            assert connection.write(put_app(1, b"")).code == rpc.FENCED
        assert "takeover" in restored.error("submit", "true")
        connection.claim("new")
        assert connection.generation >> 32 > 1000


def test_the_counters_pass_those_of_the_backup_and_of_the_replaced_store(store, backup, fresh):
    fresh.run("restore", backup)
    assert_ahead(fresh, 7, 70)
    first = counters(fresh)
    fresh.run("restore", backup)
    assert_ahead(fresh, *first)

    later = put("epoch", cluster_pb2.Epoch(epoch=5000).SerializeToString())
    assert store.serve().connect().write(later, put("token-sequence", struct.pack(">i", 9_000_000))).code == rpc.OK
    store.kill()
    store.run("restore", backup)
    assert_ahead(store, 5000, 9_000_000)


def test_the_counters_keep_to_their_bits_and_the_epoch_to_its_range(store, backup, fresh):
    set_counters(store, 2**23 - 100, 2**31 - 1)
    store.run("restore", backup)
    assert counters(store)[0] == 2**23 - 50 and -(2**31) < counters(store)[1] < -(2**31) + 2_000_000

    settings = {"yarn.resourcemanager.epoch": 1000, "yarn.resourcemanager.epoch.range": 1000}
    properties = (f"<property><name>{name}</name><value>{value}</value></property>" for name, value in settings.items())
    (store.folder / "yarn-site.xml").write_text(f"<configuration>{''.join(properties)}</configuration>")
    set_counters(store, 1950, 1)
    store.run("backup", backup, "--force")
    assert [fresh.json("restore", backup, "--conf", store.folder)[0]["epoch"] for _ in range(2)] == [1050, 1150]


def test_absent_counters_are_found_from_the_attempts_and_tokens(store, fresh):
    store.put("app", app(1))
    store.put("attempt", {"id": "appattempt_1_0001_000001", "master_container": {"id": "container_e41_1_0001_01_1"}})
    store.put("token", {"id": "RMDelegationToken_900", "token_identifier": {"sequenceNumber": 900}})
    fresh.run("restore", "-", stdin=store.run("backup", "-").stdout)
    assert_ahead(fresh, 42, 900)


def test_the_scheduler_carries_on_after_a_restore_with_new_ids(store):
    first = store.json("submit", "true")[0]["id"]
    store.run("backup", store.folder / "backup")
    lost = store.json("submit", "true")[0]["id"]
    store.run("restore", store.folder / "backup")
    new = store.json("submit", "true")[0]["id"]
    assert store.ids("apps") == [first, new] and new != lost and counters(store)[0] > 1002


@pytest.mark.parametrize("ruin", ["no tables", "no journal", "empty tables", "garbled pages"])
def test_a_damaged_store_is_replaced_and_kept(store, backup, ruin):
    set_counters(store, 5000, 70)
    tables = store.data / "data.mdb"
    if ruin.startswith("no"):
        (tables if ruin == "no tables" else store.data / "journal").unlink()
    else:
        tables.write_bytes(b"" if ruin == "empty tables" else tables.read_bytes()[:8192] + b"\xf1" * 200_000)
    before, store.program = files(store), RELEASE
    assert "does not open" in store.error("restore", backup, status=0)
    assert all(files(store)[f"{name}.replaced-1"] == contents for name, contents in before.items())
    assert len(store.ids("apps")) == 2
    assert_ahead(store, 5000 if ruin == "no journal" else 7, 70)


@pytest.mark.parametrize("loaded_first", [False, True])
def test_a_damaged_record_comes_back_set_aside(store, fresh, loaded_first):
    store.put("app", app(1), app(2, user="marker"), app(3))
    flip(store.data / "data.mdb", b"marker")
    if loaded_first:
        store.run("list", "apps", status=None)
    assert store.json("backup", store.folder / "backup")[0]["set_aside"] == 1
    assert "1 record(s) came back set aside" in fresh.error("restore", store.folder / "backup", status=0)
    assert list(records(fresh)) == [app(1)["id"], app(3)["id"]] and app(2)["id"] in fresh.status()["alarms"][0]
    assert b"marke?" in files(fresh)["data.mdb"]


def test_a_damaged_counter_fails_the_backup_and_leaves_no_file(store):
    set_counters(store, 7, struct.unpack(">i", b"mark")[0])
    flip(store.data / "data.mdb", b"mark")
    assert "token-sequence is damaged" in store.error("backup", store.folder / "backup")
    assert [path.name for path in store.folder.iterdir()] == ["data"]


def test_what_was_quarantined_at_the_instant_comes_back_so_and_can_be_released(store, fresh):
    fill(connection := store.serve().connect(), 100)
    whole, first, last = connection.load(), app(98)["id"], app(99)["id"]
    store.run("quarantine", first)
    process, start = stalled_backup(store)
    store.run("quarantine", "restore", first)
    store.run("quarantine", last)
    fresh.run("restore", "-", stdin=start + process.communicate()[0])
    assert whole.keys() - records(fresh).keys() == {first}
    fresh.run("quarantine", "restore", first)
    assert records(fresh) == whole


def test_not_even_force_replaces_a_file_of_a_store(store):
    store.credentials("writer")
    for path in list(store.data.iterdir()):
        assert "is part of a store" in store.error("backup", path, "--force")
    store.run("verify")


def test_a_backup_deletes_what_killed_ones_left_beside_it(store):
    (folder := store.folder / "backups").mkdir()
    start = store.run("backup", "-").stdout[:20]
    for name, contents in {"monday": start, "running": start, "stranger": b"not a backup at all"}.items():
        (folder / f"{name}.partial-0123abcd").write_bytes(contents)
    with open(folder / "running.partial-0123abcd") as running:
        fcntl.flock(running, fcntl.LOCK_EX)
        assert b"monday.partial-0123abcd" in store.run("backup", folder / "tuesday").stderr
    assert {path.stem for path in folder.iterdir()} == {"running", "stranger", "tuesday"}
