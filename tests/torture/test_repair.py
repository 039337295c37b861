"""`repair` on damaged stores, and on disks that fail under it."""

import json
import os
import re
import struct
from collections import Counter
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from effort import effort, on_all_cores
from harness import ASAN, RELEASE, Store
from images import moments
from scenario import COUNTED, read_trace, shimming, write_image
from test_damage import PAGE, build_store, damaged, family, kinds_of_damage

from records import apps_pb2, cluster_pb2

COUNTERS = {"epoch", "token-sequence"}


@pytest.fixture(scope="module", params=["stopped", "killed"])
def subject(request, tmp_path_factory):
    return build_store(tmp_path_factory.mktemp(request.param), killed=request.param == "killed")


def files_of(store):
    return {path.name: path.read_bytes() for path in store.data.iterdir() if path.is_file()}


def beside(store, program=RELEASE):
    (store.folder / "new").mkdir(exist_ok=True)
    return Store(store.folder / "new", program, journal=None)


class Repair:
    """Repairs an image, and reads the report and the new store, which must pass `verify`."""

    def __init__(self, folder, image, program=RELEASE):
        old = Store(folder, program, journal=None)
        self.new = beside(old)
        write_image(old.data, image)
        write_image(self.new.data, None)
        *lines, self.summary = old.json("repair", "--output", self.new.data)
        assert files_of(old) == image, "the original has changed"
        self.aside = {line["id"]: line["cause"] for line in lines if "id" in line}
        self.holding = {family(line["id"]) for line in lines if line.get("holds_app_back")}
        self.losses = [line["loss"] for line in lines if "loss" in line]
        self.new.run("verify")
        with self.new.serve("--reserve", "1M"):
            self.loaded = self.new.connect().load()

    def says(self, words):
        return any(words in loss for loss in self.losses)

    def accounts_for(self, record_id):
        if record_id in self.aside or family(record_id) in self.holding | self.aside.keys():
            return True
        kind, number = family(record_id).rsplit("_", 1) if "_" in record_id else (record_id, 0)
        ranges = re.findall(rf"from {kind}_(\d+) to {kind}_(\d+)", " ".join(self.losses))
        return self.says("cannot be counted") or any(int(low) <= int(number) <= int(high) for low, high in ranges)

    def check(self, records):
        epoch = cluster_pb2.Epoch.FromString(self.loaded["epoch"]).epoch
        assert epoch == self.summary.get("epoch", 7) >= 7
        if self.says("out of date"):
            assert self.summary.keys() >= {"epoch", "token_sequence"}
            return "lost writes"
        wrong = [one for one in self.loaded.keys() - COUNTERS if self.loaded[one] != records.get(one)]
        assert not wrong, f"stale or removed: {wrong}"
        missing = records.keys() - self.loaded.keys()
        assert not [one for one in missing if not self.accounts_for(one)], (missing, self.aside, self.losses)
        for app in {family(one) for one in missing if "attempt" in one} & self.loaded.keys():
            assert apps_pb2.ApplicationStateData.FromString(records[app]).HasField("application_state"), app
        return "whole" if not missing else "losses counted" if self.losses else "losses named"


def check_damage(folder, damage):
    files, records = SUBJECT
    image = damaged(files, *damage)
    outcome = Repair(folder, image).check(records)
    assert outcome != "lost writes" or damage[0] == "journal"
    return outcome


@pytest.mark.parametrize("name", ["data.mdb", "journal"])
def test_every_record_is_right_or_accounted_for(subject, name, report):
    global SUBJECT  # The workers inherit it.
    SUBJECT = subject
    cases = list(kinds_of_damage(subject[0], name, flips=effort(1, 3)))
    cases = [case for case in cases if case[:2] != ("data.mdb", "cut") or case[2] >= 3 * PAGE]  # Else nothing is left.
    cases = effort(Random(3).sample(cases, 12), cases)
    report(f"repair: {len(cases)} cases in {name}: {dict(Counter(on_all_cores(check_damage, cases)))}")


def test_an_app_that_only_the_journal_names_is_listed_as_lost(subject, tmp_path):
    files, records = subject
    assert Repair(tmp_path, damaged(files, "data.mdb", "cut", 3 * PAGE + PAGE // 2)).check(records) != "whole"


def zeroed(files, pages):
    for page in pages:
        files = damaged(files, "data.mdb", "zero", page * PAGE)
    return files


def pages_with(files, flags):
    contents = files["data.mdb"]
    starts = {page: page.to_bytes(8, "little") + bytes([0, 0, flags, 0]) for page in range(len(contents) // PAGE)}
    return [page for page, start in starts.items() if contents.startswith(start, page * PAGE)]


def catalogues(files):
    return [page for page in pages_with(files, 2) if b"records" in files["data.mdb"][page * PAGE : (page + 1) * PAGE]]


@pytest.mark.parametrize("lost", ["nothing", "headers", "branches", "catalogues"])
def test_nothing_is_lost_with_the_pages_that_hold_no_record(tmp_path, subject, lost):
    files, records = subject
    pages = {"nothing": [], "headers": [0, 1], "branches": pages_with(files, 1), "catalogues": catalogues(files)}[lost]
    repair = Repair(tmp_path, zeroed(files, pages), ASAN)
    assert (repair.loaded, repair.aside, repair.losses) == (records, {}, [])


def test_a_catalogue_is_found_whatever_lingers_in_its_page(tmp_path, subject):
    files, records = subject
    tables, remains = bytearray(files["data.mdb"]), struct.pack("<IHHB", 7, 0, 1, rpc.EPOCH) + b"remains"
    for page in catalogues(files):
        tables[page * PAGE + 256 : page * PAGE + 256 + len(remains)] = remains
    repair = Repair(tmp_path, zeroed({**files, "data.mdb": bytes(tables)}, [0, 1]))
    assert (repair.loaded, repair.aside, repair.losses) == (records, {}, [])


def test_what_nothing_can_vouch_for_is_kept_aside(tmp_path, subject):
    files, records = subject
    repair = Repair(tmp_path, zeroed(files, [0, 1, *catalogues(files)]), ASAN)
    repair.check(records)
    assert {family(one) for one in records} <= {family(one) for one in (*repair.aside, *repair.loaded)}
    doubtful = next(one for one, cause in repair.aside.items() if cause == "doubtful" and "Token" in one)
    repair.new.run("quarantine", "restore", doubtful)
    assert doubtful in repair.new.ids("tokens")


def test_without_a_journal_the_numbers_move_ahead(tmp_path, subject):
    repair = Repair(tmp_path, {"data.mdb": subject[0]["data.mdb"]}, ASAN)
    assert repair.says("journal is missing") and repair.summary["epoch"] == 1007
    assert repair.summary["token_sequence"] > 1_000_000


def test_frames_after_a_lost_one_are_applied_and_a_fenced_write_is_not(store):
    for _ in range(5):  # A pause lets the server commit.
        first, second = store.serve().connect(), store.connect()
        first.claim("first")
        second.claim("second")
        assert second.write(model.put_app(1, 1, b"in the lost frame")).code == rpc.OK
        assert second.write(last := model.put_app(1, 3)).code == rpc.OK
        assert first.write(model.put_app(1, 2)).code == rpc.FENCED
        store.kill()
        files = files_of(store)
        if b"in the lost frame" not in files["data.mdb"]:
            break
        write_image(store.data, None)
        store.run("init")
    block = files["journal"].index(b"in the lost frame") // PAGE * PAGE
    for start, size in ((block, PAGE), (PAGE, block)):
        journal = files["journal"][:start] + bytes(size) + files["journal"][start + size :]
        repair = Repair(store.folder, {**files, "journal": journal}, ASAN)
        assert repair.says("flush(es) are lost")
        assert {one: repair.loaded[one] for one in repair.loaded.keys() - COUNTERS} == {last.id.decode(): last.value}


def test_a_live_app_that_lost_an_attempt_is_held_back_and_the_rest_carries_over(store):
    filler, secret = Random(1).randbytes(300), store.secret("writer")
    holder = store.serve("--quota", "5M", "--reserve", "256K").connect()
    holder.claim("rm1")
    holder.write(*(model.put_app(1, number) for number in (1, 2, 3)), model.put_attempt(1, 1, 1, filler))
    holder.write(rpc.Change(action="QUARANTINE", id=b"application_1_0003"))
    assert "in use" in store.error("repair", "--output", store.folder / "other")
    store.stop()
    files = files_of(store)
    repair = Repair(store.folder, {**files, "data.mdb": files["data.mdb"].replace(filler, bytes(300))}, ASAN)
    assert repair.aside == {"appattempt_1_0001_000001": "lost", "application_1_0003": "hand"}
    assert repair.loaded.keys() == {"application_1_0002"} and not repair.losses

    with repair.new.serve() as new:
        returning = new.connect("tcp")
        returning.secret, returning.generation = secret, holder.generation
        assert returning.write(model.put_app(1, 4)).code == rpc.FENCED
        assert new.status()["quota_bytes"] == 5 << 20 and len(new.status()["alarms"]) == 2
    assert files_of(new)["authority.pem"] == files["authority.pem"]
    assert {path.stat().st_mode & 0o77 for path in (new.data, *new.data.iterdir())} == {0}


def test_it_refuses_what_would_do_harm(store):
    assert "needs --output" in store.error("repair", "--output", store.data, status=2)
    assert "not empty" in store.error("repair", "--output", store.folder.parent)
    (store.data / "data.mdb").write_bytes(b"")
    assert "nothing of a store is left" in store.error("repair", "--output", store.folder / "new")
    assert not (store.folder / "new").exists()


def test_a_failure_or_power_cut_at_any_step_leaves_no_store_or_the_whole_one(shimmed, report):
    write_image(shimmed.data, None)
    shimmed.run("init", "--journal", "16K")
    shimmed.put("app", {"id": "application_1_0001"})
    shimmed.credentials("reader")
    new, trace, random = beside(shimmed), shimmed.folder / "trace", Random(1)

    def repair(**settings):
        return shimmed.run("repair", "--output", new.data, "--json", status=None, env=shimming(new, **settings))

    def check():
        if not (new.data / "data.mdb").exists():
            assert json.loads(repair().stdout)["records"] == 1
        assert new.ids("apps") == ["application_1_0001"] and len(new.json("credentials")) == 1

    assert repair(TRACE=trace).returncode == 0
    events, images = list(read_trace(trace)), 0
    for _, disk, _ in moments(events):
        for _ in range(effort(1, 20)):
            write_image(new.data, image := disk.image(random))
            check()
            images += 1
    assert "data.mdb" in image
    steps = sum(event.operation in COUNTED for event in events)
    for fault in effort(["ENOSPC"], ["ENOSPC", "EIO", "short"]):
        for step in range(steps, 0, -effort(3, 1)):
            write_image(new.data, None)
            result = repair(FAULT=fault, AT=str(step))
            assert result.returncode == 0 or re.search(b"No space left|Input/output error", result.stderr)
            check()
    report(f"repair: {images} power cuts, and faults among {steps} steps")


def test_the_new_store_has_the_owner_of_the_old(store):
    store.credentials("writer")
    owner, output = os.geteuid() or 4321, store.folder / "repaired"
    for path in (store.data, *store.data.iterdir()):
        os.chown(path, owner, -1)
    store.run("repair", "--output", output)
    assert {path.stat().st_uid for path in (output, *output.iterdir())} == {owner}
