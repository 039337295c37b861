"""`serve --keep-history`: what a removed app leaves, who finds it, and when it goes."""

import os
import re
import shutil
import struct
import time

import model
import protocol_pb2 as rpc
import pytest
from cluster import TWO_QUEUES, app_text, configure, submit
from harness import wait_for
from members import Members
from migration import beside, contents
from web import HTTP, Web

from records import apps_pb2, summary_pb2

KEEP = ("--keep-history", "30d")


def name(number):
    return model.app_id(1, number)


def retire(connection, numbers, filler=b""):
    """The last update and the removal share a batch."""
    changes = [change for n in numbers for change in (model.put_app(1, n, filler, live=False), model.remove(name(n)))]
    reply = connection.write(*changes)
    assert reply.code == rpc.OK, reply.message


def holder_of(store):
    holder = store.connect()
    holder.claim("rm1")
    return holder


def kept(store):
    return store.status()["history"]["apps"]


def format_of(store):
    """Of a stopped store. Compacting leaves one version of the row: its key, a seal of 5 bytes, and the number."""
    store.run("compact")
    return struct.unpack_from("<I", (store.data / "data.mdb").read_bytes().split(b"format")[1], 5)[0]


def garble(store, text):
    tables = store.data / "data.mdb"
    assert text in tables.read_bytes()
    tables.write_bytes(tables.read_bytes().replace(text, text.upper()))


def test_a_removed_app_is_found_as_before_and_is_in_no_load(store):
    holder, web = holder_of(store.serve(*KEEP, *HTTP)), Web(store)
    context = {"application_id": {"cluster_timestamp": 1, "id": 1}, "queue": b"a", "applicationTags": [b"nightly"]}
    record = apps_pb2.ApplicationStateData(
        application_submission_context=context, user=b"ann", finish_time=9, application_state="RMAPP_KILLED"
    )
    holder.write(
        model.put(name(1), record), model.put_attempt(1, 1, 1, b"why"), model.put_app(1, 2), model.put_app(1, 3)
    )
    paths = ["/apps?applicationTags=nightly", *(f"/apps/{name(1)}{rest}" for rest in ("", "/state", "/appattempts"))]
    before = [web.rest(path) for path in paths]
    holder.write(model.remove(name(1)), model.remove(name(3)))
    retire(holder, [4])

    assert [web.rest(path) for path in paths] == before
    assert web.app_ids() == [name(4), name(2), name(1)], "a live app leaves none"
    assert list(holder.load()) == store.ids("apps") == [name(2)]
    assert len(holder.call(summaries={"only_live": True}).summaries) == 1
    assert holder.call(load={"kind": "APP", "cursor": b"\x0c"}).code == rpc.MALFORMED
    assert contents(store).count(b"\n") == 1
    assert b"history of 2 removed app(s) is left out" in store.run("export", "jsonl:-").stderr
    assert store.ids("history") == [name(4), name(1)]
    (listed,) = store.json("list", "history", "--user", "ann", "--state", "killed", "--queue", "a")
    assert store.json("get", name(1)) == [listed] and listed["tags"] == ["nightly"] and listed["result"] == "KILLED"
    assert store.run("list", "history").stdout.splitlines()[2].split()[:4] == [
        name(1).encode(),
        *b"KILLED KILLED ann".split(),
    ]
    assert "does not hold" in store.error("get", name(1), "--raw") and "does not hold" in store.error("get", name(3))
    assert b"2 removed app(s)" in store.run("list", "apps").stderr
    assert web.metrics()["bobbin_history_apps"] == 2 and b"each kept for 30d" in store.run("status").stdout


def test_a_summary_is_erased_by_hand_by_its_app_and_with_everything(store):
    holder = holder_of(store.serve(*KEEP))
    retire(holder, range(1, 5))
    assert f"history does not hold {name(9)}" in store.error("forget", name(1), name(9))
    assert store.connect("tcp", "reader").call(forget={"ids": [name(1).encode()]}).code == rpc.DENIED
    assert "`bobbin forget` erases" in store.error("remove", name(2))
    store.run("forget", name(2))
    assert holder.write(model.put_app(1, 3), model.remove(name(4))).code == rpc.OK, "it still holds the store"
    assert store.ids("history") == [name(4), name(1)]
    holder.write(rpc.Change(action="REMOVE_ALL"))
    assert store.status()["history"] == {"keep_ms": 30 * 86_400_000, "apps": 0, "bytes": 0}


def test_the_scheduler_trims_into_history_and_its_term_outlasts_an_erasure(store):
    conf = configure(store, {**TWO_QUEUES, "yarn.resourcemanager.max-completed-applications": 1})
    client = store.serve(*conf, *KEEP).connect()
    apps = [app_text(submit(client, queue=b"a")) for _ in range(2)]
    for app in apps:
        store.run("kill", app)
    assert wait_for(lambda: store.ids("history"), "the trimming") == apps[:1]
    generation = store.status()["generation"]
    store.run("forget", apps[0])
    submit(client, queue=b"a")
    assert kept(store) == 0 and store.status()["generation"] == generation


def test_an_app_that_moves_between_two_pages_is_listed_once(store):
    holder = holder_of(store.serve(*KEEP))
    holder.write(*(model.put_app(1, number, bytes(900), live=False) for number in range(3000)))
    stored, seen = list(range(3000)), []
    for page in holder.pages("summaries"):
        seen += [summary_pb2.App.FromString(one).number for one in page.summaries]
        holder.write(*(model.remove(name(number)) for number in stored[::2]))
        stored = stored[1::2]
    assert seen == list(range(3000))[::-1] and len(stored) < 400


def test_a_huge_app_leaves_a_small_summary_with_its_last_attempt(store):
    holder = holder_of(store.serve(*KEEP))
    holder.write(*(model.put_attempt(1, 1, number, "é".encode() * 20_000) for number in range(1, 51)))
    retire(holder, [1], b"x" * 100_000)
    (summary,) = store.json("list", "history")
    assert summary["attempts"][-1]["number"] == 50 and set(summary["attempts"][-1]["diagnostics"]) == {"é"}
    assert store.status()["history"]["bytes"] < 4200


def test_a_replay_makes_the_same_summaries_and_the_setting_is_kept(store):
    store.serve(*KEEP).stop()
    holder = holder_of(store.serve())
    retire(holder, [1, 2, 3])
    holder.call(forget={"ids": [name(2).encode()]})
    before = holder.call(summaries={}).summaries
    retire(holder, [4])
    store.kill()
    assert "replayed 0" not in store.serve().log() and "replayed" in store.log()
    assert store.connect().call(summaries={}).summaries[1:] == before and kept(store) == 3


def test_only_a_store_or_backup_with_history_has_a_new_format(store):
    def formats():
        return format_of(store), store.run("backup", "-").stdout[12]

    store.put("app", *({"id": name(number), "application_state": "RMAPP_FAILED"} for number in (1, 2)))
    store.serve("--keep-history", "off").stop()
    store.run("remove", name(1))
    assert formats() == (1, 1)
    store.serve(*KEEP).stop()
    store.run("remove", name(2))
    assert formats() == (3, 2) and store.ids("history") == [name(2)]
    assert "To keep none, give off" in store.error("serve", "--keep-history", "0", status=2)
    assert store.serve("--keep-history", "off").ids("history") == []
    wait_for(lambda: kept(store) == 0, "it to be erased")
    store.stop()
    assert formats() == (1, 1)


def test_what_has_expired_is_hidden_and_then_erased_under_the_holder(store):
    retire(holder_of(store.serve(*KEEP)), range(1200))
    store.stop()
    store.serve("--keep-history", "1ms").stop()
    holder = holder_of(store.serve())
    assert not any(page.summaries for page in holder.pages("summaries"))
    assert not holder.call(summaries={"id": name(1199).encode()}).summaries
    wait_for(lambda: kept(store) == 0, "them to be erased")
    retire(holder, [1])
    wait_for(lambda: kept(store) == 0, "a later pass")


@pytest.mark.parametrize("slip", [("--keep-history", "1ms"), ("--keep-history", "1ms", "--quota", "1K")])
def test_a_slip_in_the_settings_erases_nothing_at_once(store, slip):
    retire(holder_of(store.serve(*KEEP)), range(600))
    store.stop()
    store.serve(*slip)
    wait_for(lambda: "600 of the 600 summaries in history have expired" in store.log(), "a whole pass")
    store.stop()
    assert len(store.serve(*KEEP, "--quota", "1G").ids("history")) == 600


def test_nothing_is_erased_under_a_backup(store):
    holder = holder_of(store.serve("--keep-history", "1ms"))
    snapshot = holder.call(open_snapshot={"with_history": True}).snapshot
    retire(holder, [1])
    time.sleep(0.4)  # Several steps of expiry.
    assert kept(store) == 1
    holder.call(close_snapshot=snapshot.number)
    wait_for(lambda: kept(store) == 0, "it to be erased")


def test_history_takes_none_of_the_quota_and_sheds_its_lowest_ids(store):
    holder = holder_of(store.serve(*KEEP, "--quota", "40K"))
    retire(holder, range(100), bytes(900))
    assert holder.write(model.put_app(1, 500, bytes(39_000), new=True)).code == rpc.OK
    wait_for(lambda: store.status()["history"]["bytes"] <= 10 << 10, "the eviction")
    assert store.ids("history") == [name(number) for number in range(99, 89, -1)]
    assert store.log().count("history has reached its limit") == 1


def test_history_survives_compaction_backup_and_repair(store):
    retire(holder_of(store.serve(*KEEP)), range(600))
    before = store.json("list", "history"), store.status()["history"]
    store.run("compact")
    store.run("backup", store.folder / "backup")
    assert store.json("verify")[0]["problems"] == 0 and store.json("usage")[0]["history_bytes"] == before[1]["bytes"]
    store.stop()
    restored, repaired = beside(store, "restored"), beside(store, "repaired")
    restored.run("restore", store.folder / "backup")
    store.run("repair", "--output", mended := repaired.data.with_name("mended"))
    repaired.data = mended
    for copy in (store, restored, repaired):
        assert (copy.json("list", "history"), copy.status()["history"]) == before
    assert "not empty" in store.error("import", "jsonl:-")


def test_a_damaged_summary_is_passed_over_and_then_erased(store):
    holder = holder_of(store.serve(*KEEP))
    holder.write(model.put_app(1, 3))
    retire(holder, [1])
    retire(holder, [2], b"fragile")
    store.stop()
    garble(store, b"fragile")
    assert store.ids("apps") == [name(3)] and store.ids("history") == [name(1)]
    complaint = f"the summary of {name(2)} is damaged".encode()
    assert complaint in store.run("verify", status=1).stdout
    assert complaint in store.run("backup", store.folder / "backup").stderr
    (restored := beside(store, "restored")).run("restore", store.folder / "backup")
    assert restored.ids("history") == [name(1)]
    repair = store.run("repair", "--output", store.folder / "mended", status=None)
    assert b"1 record(s) from the summary of" in repair.stdout + repair.stderr
    assert len(store.json("list", "history", where=("--data", store.folder / "mended"))) == 1

    shutil.copytree(store.data, (copy := beside(store, "copy")).data, dirs_exist_ok=True)
    assert b"`bobbin forget` erases it" in copy.run("verify", status=1).stdout
    copy.run("forget", name(2))
    copy.run("verify")

    assert list(holder_of(store.serve()).load()) == [name(3)]
    wait_for(lambda: kept(store) == 1, "it to be erased")
    store.run("verify")
    store.run("compact")


@pytest.mark.parametrize("running", [False, True], ids=["stopped", "running"])
def test_a_compaction_erases_damaged_summaries(store, running):
    holder = holder_of(store.serve(*KEEP))
    for number in range(1, 6):
        retire(holder, [number], b"fragile" if number % 2 else b"")
    store.stop()
    if running:  # Its first pass over history must be over, or that would erase them.
        store.serve()
        time.sleep(0.5)
    with open(store.data / "data.mdb", "r+b") as tables:
        for found in re.finditer(b"fragile", tables.read()):
            os.pwrite(tables.fileno(), b"FRAGILE", found.start())
    store.run("compact")
    assert store.ids("history") == [name(4), name(2)] and kept(store) == 2
    assert b"FRAGILE" not in (store.data / "data.mdb").read_bytes()
    store.run("verify")


def test_a_cluster_agrees_on_history_through_a_copy_a_failover_and_expiry(tmp_path):
    with Members(tmp_path, count=1, options=KEEP) as members:
        retire(members.leader().connect(), range(600))
        members.options = ()
        first = members.grow(3)
        retire(first.connect(), range(600, 700))
        first.run("forget", name(0))
        before = first.json("list", "history")
        members.digest()
        first.kill()
        assert members.leader().json("list", "history") == before and len(before) == 699

        members.serve(first, "--keep-history", "1ms")
        members.settle().run("cluster", "lead", first.name)
        wait_for(lambda: "699 of the 699 summaries" in first.log(), "the new leader to spare them")
        first.kill()
        wait_for(lambda: kept(members.leader()) == 0, "them to expire")
        members.serve(first)
        members.digest()
