"""Whatever befalls `backup` or `restore`, there is the old state or the new one, and what was replaced is kept."""

from random import Random

import pytest
from disk import Disk
from effort import effort, on_all_cores
from harness import RELEASE, Store, app
from scenario import COUNTED, read_trace, shimming, write_image

OLD, NEW = [app(1)["id"], app(2)["id"]], [app(1)["id"]]
FAULTS = ("EIO", "ENOSPC", "short", "kill")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()} if folder.exists() else None


def prepare(folder, start):
    """A backup of NEW, and a store that has since come to hold OLD."""
    store = Store(folder, RELEASE, journal="16K")
    assert store.start("--reserve", "256K")
    store.put("app", app(1))
    store.run("backup", folder / "backup")
    store.put("app", app(2))
    store.kill()
    (store.data / "bobbin.sock").unlink()
    if start == "damaged":
        (store.data / "journal").write_bytes(b"damage")
    elif start == "absent":
        write_image(store.data, None)
    return store


def traced(store, *command, data=None, **settings):
    trace = store.folder / "trace"
    trace.write_bytes(b"")
    env = {**shimming(store, TRACE=trace, **settings), "SHIM_DATA": data or store.data}
    return store.run(*command, status=None, env=env), list(read_trace(trace))


def images(before, events, draws):
    """Each different one, and whether it is from after the last event."""
    disk, random, seen = Disk(before), Random(len(events)), set()
    for event in events:
        disk.apply(event)
        for _ in range(8 if event is events[-1] else int(draws + random.random())):
            image = disk.image(random)
            if (case := (tuple((image or {}).items()), image is None, event is events[-1])) not in seen:
                seen.add(case)
                yield image, event is events[-1]


def apps_in(store, image):
    write_image(store.data, image)
    return store.ids("apps") if store.run("verify", status=None).returncode == 0 else None


def check_restore(store, image, start, before, succeeded):
    found = apps_in(store, image)
    left = files(store.data) or {}
    if found != NEW:
        assert not succeeded, "the restore is lost"
        assert found == (OLD if start == "sound" else None)
        assert start != "damaged" or before.items() <= left.items()
        write_image(store.data, image)
        store.run("restore", store.folder / "backup")
        assert store.ids("apps") == NEW
        left = files(store.data)
    kept = {name.removesuffix(".replaced-1"): contents for name, contents in left.items() if ".replaced-" in name}
    assert apps_in(store, kept) == OLD if start == "sound" else kept == (before or {})


def spoil_restore(folder, case):
    start, fault, number = case
    store = prepare(folder, start)
    before = files(store.data)
    result, events = traced(store, "restore", folder / "backup", AT=str(number), FAULT=fault)
    assert result.returncode in ((0, 1, -9) if number else (0,)), result.stderr
    left = files(store.data) or {}
    assert result.returncode == -9 or "restoring" in left or "data.mdb.restored" not in left, "it keeps the disk full"
    check_restore(store, files(store.data), start, before, result.returncode == 0)
    drawn = list(images(before, events, effort(0, 0.3) if number else effort(0.5, 20)))
    for image, is_last in drawn:
        check_restore(store, image, start, before, is_last and result.returncode == 0)
    return sum(event.operation in COUNTED for event in events), len(drawn)


@pytest.mark.parametrize("start", ["sound", "damaged", "absent"])
def test_a_restore_is_all_or_nothing(tmp_path, report, start):
    operations, cuts = spoil_restore(tmp_path, (start, "", 0))
    cases = [(start, fault, number) for fault in FAULTS for number in range(1, operations + 1)]
    cases = effort(Random(start).sample(cases, 8), cases)
    cuts += sum(drawn for _, drawn in on_all_cores(spoil_restore, cases))
    report(f"restore: {len(cases)} faults in {operations} operations on a {start} store, {cuts} power cuts")


def test_an_interrupted_restore_is_not_repaired_and_leaves_no_copy_behind(tmp_path):
    store = prepare(tmp_path, "sound")
    before = files(store.data)
    store.run("restore", tmp_path / "backup")
    drafts = {f"{name}.restored": (store.data / name).read_bytes() for name in before}
    write_image(store.data, before | drafts)
    assert store.ids("apps") == OLD and files(store.data).keys() == before.keys()
    write_image(store.data, before | drafts | {"restoring": b"1\n"})
    assert "`bobbin verify` finishes it" in store.error("repair", "--output", tmp_path / "repaired")
    store.run("verify")
    assert store.ids("apps") == NEW


def spoil_backup(folder, case):
    fault, number = case
    store, shelf = prepare(folder, "sound"), folder / "shelf"
    write_image(shelf, before := {"backup": (folder / "backup").read_bytes()})
    result, events = traced(store, "backup", shelf / "backup", "--force", data=shelf, AT=str(number), FAULT=fault)
    assert result.returncode in ((0, 1, -9) if number else (0,)), result.stderr
    assert result.returncode == -9 or list(files(shelf)) == ["backup"]
    for image, is_last in [(files(shelf), True), *images(before, events, effort(1, 10))]:
        if image["backup"] != before["backup"] or (is_last and result.returncode == 0):
            write_image(store.data, None)
            store.run("restore", "-", stdin=image["backup"])
            assert store.ids("apps") == OLD
    return sum(event.operation in COUNTED for event in events)


def test_a_backup_takes_its_name_whole_or_not_at_all(tmp_path, report):
    operations = spoil_backup(tmp_path, ("", 0))
    cases = [(fault, number) for fault in FAULTS for number in range(1, operations + 1)]
    on_all_cores(spoil_backup, cases := effort(cases[::3], cases))
    report(f"backup: {len(cases)} faults in {operations} operations")
