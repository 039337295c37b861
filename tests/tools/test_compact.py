"""`compact` on a running server."""

import itertools
import subprocess

import protocol_pb2 as rpc
from harness import BUILD, app, wait_for

BEGIN, STEP = {"id": 7, "begin": True}, {"id": 7}


def draft(store):
    return store.data / "data.mdb.new"


def begun(store):
    store.put("app", *(app(number) for number in range(1, 10)))
    connection = store.serve().connect()
    assert [connection.call(compact=call).code for call in (BEGIN, STEP)] == [rpc.OK] * 2 and draft(store).exists()
    return connection


def test_it_ends_under_a_holder_that_writes_at_full_rate(store):
    watcher = store.serve("--reserve", "1M").connect()
    with subprocess.Popen([BUILD / "churn", store.data, "0", "100000000", "100000000"]) as churn:
        try:
            wait_for(lambda: watcher.call(status={}).status.live_apps > 150, "the holder to write")
            generation = store.status()["generation"]
            assert store.json("compact")[0]["bytes_after"] > 1 << 20
            apps = store.status()["records"]["apps"]
            wait_for(lambda: store.status()["records"]["apps"] > apps, "the holder to go on")
            assert churn.poll() is None
        finally:
            churn.kill()
    assert store.status()["generation"] == generation and store.json("verify")[0]["problems"] == 0


def test_over_tcp_it_needs_an_admin(store):
    store.serve()
    where = {
        role: ("--server", store.urls["tcp"], "--credentials", store.credentials(role)) for role in ("writer", "admin")
    }
    assert "needs the role admin" in store.error("compact", where=where["writer"])
    assert store.run("compact", where=where["admin"]).stdout.startswith(b"Compacted from")


def test_a_load_and_the_scheduler_carry_on(store):
    store.put(
        "app", *(app(number, diagnostics="x" * 50_000, application_state="RMAPP_FINISHED") for number in range(1, 60))
    )
    connection = store.serve().connect()
    (submitted,) = store.json("submit", "--unmanaged")
    whole, pages, before = connection.load(), connection.pages("load"), store.status()
    first = next(pages)
    store.run("compact")
    assert first.cursor
    assert {record.id: record.value for page in itertools.chain([first], pages) for record in page.records} == whole
    store.run("kill", submitted["id"])
    assert store.status()["scheduling"] and store.status()["generation"] == before["generation"]


def test_a_second_waits_until_a_silent_first_is_given_up(store):
    first = begun(store)
    assert "another compaction is under way" in store.error("compact", "--timeout", "1")
    assert b"waiting for another compaction" in store.run("compact").stderr
    assert "its command was silent" in store.log() and not draft(store).exists()
    assert first.call(compact=STEP).code == rpc.NOT_FOUND


def test_the_last_answer_can_be_asked_for_again(store):
    connection = begun(store)
    while (last := connection.call(compact=STEP)).compaction.step:
        pass
    assert last.compaction.bytes_after == store.status()["file_bytes"]
    assert [connection.call(compact=call) for call in (STEP, BEGIN)] == [last] * 2


def test_the_draft_goes_at_a_stop_and_after_a_crash(store):
    begun(store)
    store.stop()
    assert not draft(store).exists()
    begun(store)
    store.kill()
    assert draft(store).exists()
    assert "Run it again" in store.serve().connect().call(compact=STEP).message and not draft(store).exists()
