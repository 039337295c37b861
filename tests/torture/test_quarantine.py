"""`quarantine`, and the checks of meaning in `verify`."""

import time
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from effort import effort
from harness import app
from images import moments
from scenario import Event, read_trace, shimming, write_image

APP, OTHER = model.app_id(1, 1), model.app_id(1, 2)
FIRST, SECOND, THIRD = (f"appattempt_1_0001_{number:06}" for number in (1, 2, 3))
FILLER = Random(1).randbytes(300)


def write(store, *changes):
    assert store.serve().connect().write(*changes).code == rpc.OK
    store.stop()


def load(store):
    records = store.serve().connect().load()
    store.stop()
    return records


def aside(store):
    return {row["id"]: row["cause"] for row in store.json("quarantine", "list")}


@pytest.fixture
def family(store):
    attempts = model.put_attempt(1, 1, 1), model.put_attempt(1, 1, 2, FILLER)
    write(store, model.put_app(1, 1, b"packs well" * 90), *attempts, model.put_app(1, 2))
    return load(store)


@pytest.mark.parametrize("serving", [False, True])
def test_an_app_takes_its_attempts_along_and_brings_them_back(store, family, serving):
    if serving:
        store.serve()
    for _ in range(2):
        assert store.json("quarantine", APP) == [{"id": APP}]
    assert aside(store) == {APP: "hand", FIRST: "hand", SECOND: "hand"}
    assert (store.ids("apps"), store.ids("attempts"), store.status()["live_apps"]) == ([OTHER], [], 1)
    assert store.run("quarantine", "get", APP).stdout == family[APP]
    for command in (("status",), ("verify",), ("list", "apps"), ("get", APP), ("quarantine", "list")):
        result = store.run(*command, status=int(command[0] == "get"))
        said = result.stdout + result.stderr
        assert b"damaged" not in said and (b"quarantine" in said or b"hand" in said)
    store.run("quarantine", "restore", APP)
    assert "is not set aside" in store.error("quarantine", "restore", APP)
    assert store.status()["alarms"] == [] and store.error("verify", status=0) == ""
    if serving:
        store.kill()
    assert load(store) == family


def test_an_attempt_holds_its_live_app_back(store, family):
    store.run("quarantine", SECOND)
    assert load(store).keys() == {OTHER} and store.json("quarantine", "list")[0]["holds_app_back"]
    store.run("quarantine", "restore", SECOND)
    assert load(store) == family


def test_a_write_or_removal_of_the_id_ends_its_quarantine(store, family):
    store.run("quarantine", APP, OTHER)
    write(store, anew := model.put_app(1, 1, b"mended"))
    store.run("remove", OTHER)
    assert aside(store) == {} and load(store) == {APP: anew.value, FIRST: family[FIRST], SECOND: family[SECOND]}


def test_a_refusal_changes_nothing(store, family):
    write(store, rpc.Change(action="PUT", id=b"epoch", value=b"\x08\x01"))
    assert "does not hold application_1_0003" in store.error("quarantine", APP, model.app_id(1, 3))
    assert "epoch cannot be quarantined" in store.error("quarantine", APP, "epoch")
    holder = store.serve().connect()
    assert (
        holder.write(*(rpc.Change(action="QUARANTINE", id=one.encode()) for one in (APP, THIRD))).code == rpc.NOT_FOUND
    )
    holder.claim("rm1")
    assert "held by rm1" in store.error("quarantine", APP)
    assert aside(store) == {}
    assert store.connect("tcp", "reader").call(aside={"with_values": True}).code == rpc.DENIED


def test_a_plan_is_named_exactly(store):
    changes = [model.put_reservation(1, 1) for _ in range(2)]
    changes[1].plan = b"plan2"
    write(store, *changes)
    store.run("quarantine", "reservation_1_0001", "--plan", "plan")
    assert [row["plan"] for row in store.json("quarantine", "list")] == ["plan"]
    store.run("quarantine", "restore", "reservation_1_0001")
    assert len(store.ids("reservations")) == 2


def test_a_damaged_record_gives_its_bytes_but_is_not_restored(store, family):
    tables = store.data / "data.mdb"
    tables.write_bytes(tables.read_bytes().replace(FILLER[:9], b"?" * 9))
    store.run("quarantine", APP)
    assert aside(store) == {APP: "hand", FIRST: "hand", SECOND: "damaged"}
    assert "cannot be restored" in store.error("quarantine", "restore", SECOND)
    assert store.run("quarantine", "get", SECOND).stdout == family[SECOND].replace(FILLER[:9], b"?" * 9)
    store.run("quarantine", "restore", APP)
    assert aside(store) == {SECOND: "damaged"} and load(store).keys() == {OTHER}
    assert SECOND.encode() in store.run("verify", status=1).stdout


def test_the_journal_holds_nothing_that_an_older_bobbin_cannot_replay(store, family):
    connection = store.serve().connect()
    assert connection.write(rpc.Change(action="QUARANTINE", id=APP.encode())).code == rpc.OK
    store.kill()
    assert "replayed 0 frame" in store.error("verify", status=0) and APP in aside(store)


def test_a_long_list_comes_in_pages(store):
    apps = [model.put_app(1, number) for number in range(5000)]
    write(store, *apps)
    write(store, *(rpc.Change(action="QUARANTINE", id=one.id) for one in apps))
    assert list(aside(store)) == [one.id.decode() for one in apps]
    pages = list(store.serve().connect().pages("verify"))
    assert len(pages) > 1 and sum(len(page.notes) for page in pages) == len(apps)


def token(number, key, hours):
    identifier = {"sequenceNumber": number, "masterKeyId": key}
    return {"token_identifier": identifier, "renewDate": int(time.time() + hours * 3600) * 1000}


def test_what_a_healthy_resource_manager_leaves_is_only_noted(store):
    write(store, model.put_app(1, 1), model.put_attempt(1, 1, 3), model.put_attempt(1, 1, 5))
    store.put("token-key", {"key_id": 1, "expiry_date": 1, "key": "AA=="})
    store.put("token", token(1, key=9, hours=-1), token(2, key=1, hours=1))
    notes = store.error("verify", status=0).splitlines()
    expected = f"{THIRD} is its app's earliest", "5 follows a gap", "_1 has expired", "behind RMDelegationToken_2"
    assert all(part in note for part, note in zip(expected, notes, strict=True))


def test_what_would_trip_a_recovery_is_a_problem_with_a_way_out(store):
    store.put("app", app(1, application_submission_context={"attempt_failures_validity_interval": 5}))
    write(store, model.put_attempt(1, 1, 1), model.put_attempt(1, 1, 3), model.put_attempt(1, 2, 1))
    store.put("token", token(1, key=9, hours=1))
    store.put("version", {"major_version": 2})
    problems = store.run("verify", status=1).stdout.decode().splitlines()
    expected = f"{THIRD} follows a gap", "0002_000001 is an orphan", "with DelegationKey_9", "version is 2.0"
    assert all(part in line and "`bobbin remove" in line for part, line in zip(expected, problems, strict=True))
    store.run("remove", FIRST, "appattempt_1_0002_000001", "RMDelegationToken_1", "version")
    store.run("verify")


def test_a_power_cut_or_full_disk_leaves_a_family_all_aside_or_all_in_place(shimmed, report):
    write(shimmed, model.put_app(1, 1, FILLER), model.put_attempt(1, 1, 1, FILLER * 30), model.put_app(1, 2))
    shimmed.serve("--reserve", "256K").stop()
    shimmed.run("compact")
    records, random, trace, images = load(shimmed), Random(1), shimmed.folder / "trace", 0
    in_place, set_aside = ([APP, OTHER], {}), ([OTHER], {APP: "hand", FIRST: "hand"})

    def state():
        shimmed.run("verify")
        return shimmed.ids("apps"), aside(shimmed)

    for command, old, new in (("quarantine",), in_place, set_aside), (("quarantine", "restore"), set_aside, in_place):
        before = {path.name: path.read_bytes() for path in shimmed.data.iterdir()}
        status = shimmed.run(*command, APP, status=None, env=shimming(shimmed, FULL="1")).returncode
        assert state() == (new if status == 0 else old)
        write_image(shimmed.data, before)
        shimmed.serve("--reserve", "256K", env=shimming(shimmed, TRACE=trace))
        shimmed.run(*command, APP)
        shimmed.kill()
        for _, disk, _ in moments([Event("image", number=True, data=before), *read_trace(trace)]):
            for _ in range(effort(1, 30)):
                write_image(shimmed.data, disk.image(random))
                assert state() in (old, new)
                images += 1
        write_image(shimmed.data, disk.image(random))
        assert state() == new
        trace.unlink()
    assert load(shimmed) == records
    report(f"quarantine: {images} power cuts")
