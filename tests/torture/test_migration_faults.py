"""Whatever fails, and whenever the power is cut, an import or export is whole or absent."""

from random import Random

import model
import pytest
from disk import Disk, File, folder_of
from effort import effort, on_all_cores
from harness import RELEASE, Store
from migration import FORMATS, RECORDS, beside, contents, filled, raw, tree
from scenario import COUNTED, read_trace, shimming, write_image

FAULTS = effort(["ENOSPC", "kill"], ["EIO", "ENOSPC", "short", "kill"])
ROOTS = {"jsonl": "records", "fs": "FSRMStateRoot", "leveldb": "yarn-rm-state"}
LARGE = [raw(model.app_id(2, n), model.put_app(2, n, Random(n).randbytes(3 << 20)).value) for n in range(effort(0, 3))]


class Tree(Disk):
    """A directory is an empty file here. What it holds keeps the name that it was made under."""

    def apply(self, event):
        if event.operation == "sync-everything":
            for name in [*self.names, ".."]:
                self.sync(name)
            for folder in {folder_of(gone or new) for gone, new, _ in self.pending_names}:
                self.sync_names(folder)
        elif event.operation == "mkdir" and event.name != ".":
            self.rename(None, event.name, File())
        elif event.operation != "unlink" or event.name in self.names:
            super().apply(event)


def run_spoiled(store, watched, fault, *command):
    """Its events, and whether it succeeded. It may fail only if it says why."""
    kind, at = fault
    trace = store.folder / "trace"
    trace.write_bytes(b"")
    result = store.run(*command, status=None, env=shimming(store, DATA=watched, TRACE=trace, FAULT=kind, AT=str(at)))
    named = any(cause in result.stderr for cause in (b"Input/output error", b"No space left"))
    assert result.returncode in (0, -9) or (result.returncode == 1 and named), result.stderr
    return list(read_trace(trace)), result.returncode == 0


def images(disk, events, fault):
    """After a fault they are drawn at the end, and without one at every moment."""
    random = Random(fault[1])
    for event in events:
        disk.apply(event)
        if event is events[-1] or not fault[1]:
            yield from ((disk.image(random) or {}, event is events[-1]) for _ in range(effort(2, 10)))


def check_import(folder, case):
    scheme, fault = case
    origin = filled(Store(folder, RELEASE), RECORDS + LARGE)
    source, store, after = f"{scheme}:{folder}/source", beside(origin, "store"), beside(origin, "after")
    origin.run("export", source)
    whole, disk = contents(origin), Tree(tree(store.data))
    events, succeeded = run_spoiled(store, store.data, fault, "import", source)
    seen = set()
    for image, is_last in images(disk, events, fault):
        image = {name: image[name] for name in ("data.mdb", "journal")}
        if (key := (hash(tuple(image.values())), is_last)) not in seen:
            seen.add(key)
            write_image(after.data, image)
            assert contents(after) in ([whole] if succeeded and is_last else [whole, b""])
    if contents(store) != whole:
        assert not succeeded
        store.run("import", source)
        assert contents(store) == whole
    return sum(event.operation in COUNTED for event in events)


def check_export(folder, case):
    scheme, fault = case
    store, place, root = filled(Store(folder, RELEASE), RECORDS + LARGE), folder / "place", ROOTS[scheme]
    place.mkdir()
    target, disk = f"{scheme}:{place}/{root}", Tree({})
    events, succeeded = run_spoiled(store, place, fault, "export", target)
    drawn = list(images(disk, events, fault))
    for image, is_last in drawn:
        assert root in image or not (succeeded and is_last)
        assert root not in image or image.items() >= disk.cached().items()
    if not (place / root).exists():
        assert not succeeded and (fault[0] == "kill" or not any(place.iterdir()))
        store.run("export", target)
    second = beside(store, "second")
    second.run("import", target)
    assert contents(second) == contents(store) and [path.name for path in place.iterdir()] == [root]
    return sum(event.operation in {*COUNTED, "sync-everything"} for event in events)


@pytest.mark.parametrize("scheme", FORMATS)
@pytest.mark.parametrize("check", [check_import, check_export])
def test_no_fault_or_power_cut_leaves_half_of_it(report, check, scheme):
    (operations,) = on_all_cores(check, [(scheme, ("none", 0))])
    assert operations >= 5
    cases = [(scheme, (kind, at)) for kind in FAULTS for at in range(1, operations + 1)]
    cases = Random(1).sample(cases, min(len(cases), effort(6, 200)))
    on_all_cores(check, cases)
    report(f"{check.__name__.removeprefix('check_')}: {scheme}, {operations} operations, {len(cases)} faults")
