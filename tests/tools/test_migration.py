"""`import` and `export` with JSON Lines, the file store and LevelDB."""

import fcntl
import gzip
import json
import shutil
import struct
import subprocess
import zlib
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from harness import RELEASE, Store, app
from migration import APP, ATTEMPT, FORMATS, RECORDS, beside, contents, filled, lines, raw, tree


def skips(result):
    return {row["id"]: row["loss"] for row in map(json.loads, result.stdout.splitlines()) if "id" in row}


def exported(store, scheme):
    store.run("export", f"{scheme}:{store.folder}/out")
    return store.folder / "out"


def import_with_losses(store, source, **options):
    """Checks that it takes --force, and returns what was skipped."""
    refusal = store.run("import", source, "--json", status=1, **options)
    assert b"--force" in refusal.stderr and contents(store) == b""
    assert skips(store.run("import", source, "--json", "--force", **options)) == skips(refusal)
    return skips(refusal)


@pytest.mark.parametrize("scheme", FORMATS)
def test_every_record_comes_back_byte_for_byte_and_the_source_is_left_alone(store, scheme):
    key = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout key -outform DER -out certificate"
    key = subprocess.check_output(
        f"{key} && openssl pkcs8 -topk8 -nocrypt -in key -outform DER", shell=True, cwd=store.folder
    )
    large = model.put_app(2, 1, Random(1).randbytes(5 << 20)).value
    more = [raw("proxy-key", key), raw("proxy-certificate", (store.folder / "certificate").read_bytes())]
    filled(store, [*RECORDS, *more, raw("application_2_0001", large)]).serve()
    remote = ("--server", store.urls["tls+tcp"], "--credentials", store.credentials("admin"))
    (summary,) = store.json("export", f"{scheme}:{store.folder}/out", where=remote)
    assert (summary["exported"], summary["records"]["apps"], summary["skipped"]) == (len(RECORDS) + 3, 3, 0)
    written = list(store.folder.glob("out*")) + list(store.folder.glob("out/**/*"))
    assert all(path.stat().st_mode & 0o077 == 0 for path in written)

    before = [(path.stat().st_mtime_ns, path.stat().st_size) for path in written]
    with beside(store, "second") as second:
        assert second.json("import", f"{scheme}:{store.folder}/out")[0]["records"] == summary["records"]
        assert sorted(path.name for path in second.data.iterdir()) == ["data.mdb", "journal"]
        assert second.serve().connect().load() == store.connect().load()
        assert contents(second) == contents(store)
    assert [(path.stat().st_mtime_ns, path.stat().st_size) for path in written] == before


def test_only_the_second_program_needs_the_libraries_and_it_is_named_if_missing(tmp_path):
    needs = [subprocess.check_output(["ldd", program], text=True) for program in (RELEASE, f"{RELEASE}-migrate")]
    assert [("leveldb" in each, "zookeeper" in each) for each in needs] == [(False, False), (True, True)]
    alone = Store(tmp_path, shutil.copy(RELEASE, tmp_path))
    assert f"{tmp_path}/bobbin-migrate, which is missing" in alone.error("import", "fs:x")


def test_import_needs_an_empty_store_with_no_server(store):
    assert "Stop the server" in store.serve().error("import", "jsonl:-", stdin=lines(RECORDS))
    store.stop()
    assert "is not empty" in filled(store, [app(7)]).error("import", "jsonl:-", "--force", stdin=lines(RECORDS))
    assert store.ids("apps") == ["application_1_0007"]


def test_a_wrong_or_empty_source_does_not_pass(store):
    empty = beside(store, "empty")
    for scheme in FORMATS:
        assert "No such file" in store.error("import", f"{scheme}:{store.folder}/absent", "--force")
        empty.run("export", f"{scheme}:{store.folder}/{scheme}")
        assert "holds no record" in store.error("import", f"{scheme}:{store.folder}/{scheme}", "--force")
    assert "is not a store of this kind" in store.error("import", f"fs:{store.folder}/leveldb")
    assert "is not a store of this kind" in store.error("import", f"leveldb:{store.folder}/fs")
    assert "Is a directory" in store.error("import", f"jsonl:{store.folder}")
    assert "did not finish" in store.error("import", f"leveldb:{store.folder}/yarn-rm-state.partial")
    assert "hdfs dfs -get" in store.error("import", "fs:hdfs://127.0.0.1/rmstore")
    assert "leveldb:DIR" in store.error("import", store.folder, status=2)


@pytest.mark.parametrize("scheme", FORMATS)
def test_export_refuses_a_target_that_is_not_empty(store, scheme):
    target = store.folder / "out"
    target.touch() if scheme == "jsonl" else target.mkdir()
    exported(filled(store), scheme)
    before = tree(store.folder)
    assert "is not empty" in store.error("export", f"{scheme}:{target}", "--force")
    assert {
        name: value for name, value in tree(store.folder).items() if name.startswith("out")
    }.items() <= before.items()


@pytest.mark.parametrize("scheme", ["fs", "leveldb"])
def test_export_lists_what_the_target_cannot_hold_before_it_writes(store, scheme):
    plans = ["a/b", "..", "a:b", "x" * 256]
    filled(store, [app(1), *({"id": f"reservation_1_{n:04}", "plan": plan} for n, plan in enumerate(plans))])
    refusal = store.run("export", f"{scheme}:{store.folder}/out", "--json", status=1)
    assert skips(refusal) == {f"reservation_1_{n:04}": True for n in range(4 if scheme == "fs" else 2)}
    assert not (store.folder / "out").exists()
    store.run("export", f"{scheme}:{store.folder}/out", "--force")
    assert beside(store, "second").json("import", f"{scheme}:{store.folder}/out")[0]["skipped"] == 0


@pytest.mark.parametrize("set_aside", [False, True])
def test_export_tells_of_damage_and_holds_back_a_live_app_that_lost_an_attempt(store, set_aside):
    hurt = [{"id": f"appattempt_1_{number}_000002", "diagnostics": "hurt"} for number in ("0001", "0002")]
    filled(store, [app(1), {"id": ATTEMPT}, app(2, application_state="RMAPP_FAILED"), app(3), *hurt])
    tables = store.data / "data.mdb"
    tables.write_bytes(tables.read_bytes().replace(b"hurt", b"burt"))
    if set_aside:
        store.run("list", "apps")
    target = f"jsonl:{store.folder}/out"
    losses = {name for name, loss in skips(store.run("export", target, "--json", status=1)).items() if loss}
    assert losses == {APP, hurt[0]["id"], hurt[1]["id"]}
    store.run("export", target, "--force")
    second = beside(store, "second")
    second.run("import", target)
    assert second.ids("apps") == ["application_1_0002", "application_1_0003"] and second.ids("attempts") == []


def test_each_store_gets_its_own_version(store):
    filled(store, [app(1), {"id": "version", "major_version": 1, "minor_version": 0}])
    version = exported(store, "fs") / "FSRMStateRoot/RMVersionNode"
    assert version.read_bytes() == b"\x08\x01\x10\x03" and b'"version"' in contents(store)
    second = beside(store, "second")
    version.write_bytes(b"\x08\x02\x10\x00")
    assert "has version 2.0" in second.error("import", f"fs:{store.folder}/out", "--force")
    version.write_bytes(b"\x08\x01\x10\x09")
    second.run("import", f"fs:{store.folder}/out")
    assert second.ids("version") == []


# JSON Lines


def test_lines_are_readable_and_hold_bytes_only_where_the_fields_fall_short(store):
    rows = {row["id"]: row for row in map(json.loads, contents(filled(store)).splitlines())}
    assert rows[APP]["user"] == "ann" and rows["epoch"]["epoch"] == "2"
    assert {name for name, row in rows.items() if "raw" in row} == {"epoch", "RMDelegationToken_5"}
    edited = lines([app(1), {**rows["epoch"], "epoch": "9"}])
    assert import_with_losses(beside(store, "second"), "jsonl:-", stdin=edited) == {"epoch": True}


def test_lines_may_be_saved_as_people_do_and_in_any_order(store):
    clean = contents(filled(store))
    forms = [
        b"\xef\xbb\xbf" + clean.replace(b"\n", b" \r\n\r\n"),
        clean.replace(b"\n", b"\r").replace(b'"id"', b' "ID" ').strip(),
        b"".join(sorted(clean.splitlines(keepends=True))),
        clean + clean,
    ]
    for number, form in enumerate(forms):
        second = beside(store, str(number))
        second.run("import", "jsonl:-", stdin=form)
        assert contents(second) == clean
    refusals = {
        "UTF-16": clean.decode().encode("utf-16"),
        "compressed": gzip.compress(clean),
        "a JSON object on each line": json.dumps(RECORDS, indent=1).encode(),
        "over the limit of 64": b" " * (65 << 20),
    }
    third = beside(store, "third")
    for cause, form in refusals.items():
        assert cause in third.error("import", "jsonl:-", "--force", stdin=form)


def test_a_file_that_is_cut_between_lines_does_not_pass_for_whole(store):
    cut = b"".join(contents(filled(store)).splitlines(keepends=True)[:-1])
    assert import_with_losses(beside(store, "second"), "jsonl:-", stdin=cut) == {"missing lines": True}


def test_bad_lines_are_listed_without_their_secrets_and_take_a_live_app_along(store):
    records = [app(1), raw(ATTEMPT, b"\xff"), app(2), app(2, user="bob"), {"id": "appattempt_1_0009_000001"}]
    text = lines(records) + b'{"id": "amrm-keys", hunter2\n'
    report = store.run("import", "jsonl:-", stdin=text, status=1).stdout
    assert b"line 6 is not JSON" in report and b"hunter2" not in report
    expected = {ATTEMPT: True, APP: True, "application_1_0002": True, "a line": True, records[-1]["id"]: False}
    assert import_with_losses(store, "jsonl:-", stdin=text) == expected
    assert [(row["id"], row["user"]) for row in store.json("list", "apps")] == [("application_1_0002", "ann")]
    assert store.ids("attempts") == []


# The file store


def test_the_file_store_is_read_as_an_interrupted_rm_left_it(store):
    root = exported(filled(store), "fs") / "FSRMStateRoot"
    folder, sequence = f"RMAppRoot/{APP}", "RMDTSecretManagerRoot/RMDTSequenceNumber_"
    for name in (f"{folder}/{APP}", "EpochNode"):
        (root / name).rename(root / f"{name}.new")
    stale = [f"{folder}/{APP}", f"{folder}/{ATTEMPT}.new.tmp", f"{sequence}4", f"{sequence}9.tmp", "notes\x1b"]
    for name in [*stale, f"{folder}/.{APP}.crc"]:
        (root / name).write_bytes(b"\xff")
    (root / "ReservationSystemRoot/unused").mkdir()
    before = tree(root)
    for number, place in enumerate(
        [root, f"{root}/", f"file://{root.parent}", shutil.copytree(root, store.folder / "copy")]
    ):
        second = beside(store, str(number))
        assert skips(second.run("import", f"fs:{place}", "--json")) == dict.fromkeys([*stale, ".*.crc"], False)
        assert contents(second) == contents(store)
    assert tree(root) == before


def test_a_file_that_fails_its_checksum_is_a_loss(store):
    file = exported(filled(store, [app(1, user="ann" * 100)]), "fs") / f"FSRMStateRoot/RMAppRoot/{APP}/{APP}"
    whole = file.read_bytes()
    sums = [zlib.crc32(whole[start : start + 128]) for start in range(0, len(whole), 128)]
    file.with_name(f".{APP}.crc").write_bytes(b"crc\0" + struct.pack(f">{len(sums) + 1}I", 128, *sums))
    source, second = f"fs:{file.parents[2]}", beside(store, "second")
    for damaged in (whole.replace(b"ann", b"bob", 1), whole[:256], whole + bytes(128)):
        file.write_bytes(damaged)
        assert b"(a loss): it fails its checksum" in second.run("import", source, status=1).stdout
    file.write_bytes(whole)
    second.run("import", source)
    assert contents(second) == contents(store)


def test_files_that_an_rm_would_read_are_never_dropped_quietly(store):
    apps = exported(filled(store, [app(number) for number in range(1, 6)]), "fs") / "FSRMStateRoot/RMAppRoot"
    first, second, third, fourth = (apps / model.app_id(1, number) / model.app_id(1, number) for number in range(1, 5))
    first.write_bytes(second.read_bytes())
    second.write_bytes(b"")
    third.rename(f"{third}._COPYING_")
    fourth.write_bytes(bytes((32 << 20) + 1))
    other = beside(store, "second")
    skipped = import_with_losses(other, f"fs:{store.folder}/out")
    assert list(skipped.values()) == [True] * 4 and other.ids("apps") == ["application_1_0005"]


def test_a_source_that_changes_meanwhile_is_refused(store):
    epoch = exported(filled(store), "fs") / "FSRMStateRoot/EpochNode"
    epoch.unlink()
    epoch.symlink_to("/proc/sys/kernel/random/uuid")  # A plain file that never reads the same twice.
    assert "changed while it was read" in beside(store, "second").error("import", f"fs:{store.folder}/out", "--force")


# LevelDB


def test_a_leveldb_that_is_locked_is_refused(store):
    with open(exported(filled(store), "leveldb") / "yarn-rm-state/LOCK", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "Stop the ResourceManager" in beside(store, "second").error("import", f"leveldb:{store.folder}/out")


@pytest.mark.parametrize(("pick", "ending", "part"), [(min, "sst", "part of a table"), (max, "log", "part of the log")])
def test_damage_in_a_leveldb_is_a_loss(store, pick, ending, part):
    random = Random(1)
    apps = [model.put_app(1, number, random.randbytes(50_000)) for number in range(200)]
    assert store.serve().connect().write(*apps).code == rpc.OK
    root = exported(store, "leveldb") / "yarn-rm-state"
    with open(pick(root.glob(f"*.{ending}")), "r+b") as file:
        file.seek(200_000)
        file.write(b"garbled")
    before, second = tree(root), beside(store, "second")
    assert import_with_losses(second, f"leveldb:{root}") == {part: True}
    assert 197 <= len(second.ids("apps")) < 200 and tree(root) == before


def test_a_forced_import_past_a_lost_epoch_reuses_no_number(store):
    master = {"id": f"container_e07_{APP.removeprefix('application_')}_01_000001"}
    attempt = {"id": "appattempt_1_0001_000001", "master_container": master}
    root = exported(filled(store, [app(1), attempt, {"id": "epoch", "epoch": 8}]), "fs")
    (root / "FSRMStateRoot/EpochNode").write_bytes(b"\xff")
    second = beside(store, "second")
    assert import_with_losses(second, f"fs:{root}") == {"epoch": True}
    assert int(second.json("get", "epoch")[0]["epoch"]) == 1008
    assert second.json("get", "token-sequence")[0]["sequence_number"] == 1_000_000


def test_an_import_fences_the_last_holder(store):
    holder = store.serve().connect()
    holder.claim("rm1")
    store.stop()
    returned = filled(store).serve().connect()
    returned.generation = holder.generation
    assert returned.write(model.put_app(9, 1)).code == rpc.FENCED


def test_the_scheduler_leaves_imported_apps_alone_until_a_takeover(store):
    before = contents(filled(store, [app(1, application_submission_context={"queue": "default"})]))
    assert "`bobbin takeover`" in store.error("submit", "true") and contents(store) == before
    store.run("takeover", "--force")
    store.run("submit", "true")
