"""Derives the disk images of a scenario, and has the real bobbin open each one."""

import contextlib
import resource
import subprocess
from random import Random

import model
import protocol_pb2 as rpc
from disk import Disk
from harness import RELEASE, Store
from scenario import site_of, write_image

from records import summary_pb2


class BrokenPromise(AssertionError):
    pass


def require(condition, complaint):
    if not condition:
        raise BrokenPromise(complaint)


def note_reply(promises, frame):
    """The request id of a batch is its writer and its number."""
    reply, request_id = rpc.Reply.FromString(frame[13:]), int.from_bytes(frame[9:13]) & 0x7FFFFFFF
    if reply.code == rpc.OK and reply.generation:
        promises.update(generation=reply.generation, store=True)
    if reply.code in (rpc.OK, rpc.FULL) and request_id >> 20:
        promises.update({request_id >> 20: request_id & 0xFFFFF, "restoring": False})


def moments(events, without_site=None):
    """The disk and the promises after each event. Leaving out a site's syncs gives only moments where that shows."""
    disk, sound, promises = Disk(), Disk(), {}
    for event in events:
        if event.operation == "image":
            disk, sound = Disk(event.data, event.number), Disk(event.data, event.number)
            promises = (
                promises if event.number else {**promises, "restoring": True, "secret": None, "authority.pem": None}
            )
        elif event.operation == "promise":
            promises[event.name] = event.data
        elif event.operation == "send" and len(event.data) > 13:
            note_reply(promises, event.data)
        if without_site:
            sound.apply(event)
        if not (
            without_site
            and event.operation.startswith("sync")
            and site_of(event.operation, event.stack) == without_site
        ):
            disk.apply(event)
        if not promises.get("restoring") and (not without_site or disk.unsynced() > sound.unsynced()):
            yield event, disk, promises


@contextlib.contextmanager
def served_without_growth(store, image):
    """Replay must fit in the space that was allocated before the replies, so no file may grow."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max(map(len, image.values())), usual[1]))
    server = subprocess.Popen([RELEASE, "serve", "--data", store.data], stderr=subprocess.PIPE, text=True)
    resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    with server:
        try:
            log = ""
            while "ready" not in log and (line := server.stderr.readline()):
                log += line
            require("ready" in log, f"it does not open: {log}")
            yield log
        finally:
            server.kill()


def check_summaries(connection, writer, held, acknowledged):
    """They are those of the same batch as the records."""
    pages = connection.pages("summaries", only_history=True)
    apps = (summary_pb2.App.FromString(one) for page in pages for one in page.summaries)
    kept = {model.app_id(writer.cluster, app.number) for app in apps if app.cluster_timestamp == writer.cluster}
    batches = slice(acknowledged, acknowledged + 2)
    require(
        any(
            held == records and (kept <= summaries if writer.met_full_disk else kept == summaries)
            for records, summaries in zip(writer.history[batches], writer.summaries[batches], strict=True)
        ),
        f"the summaries are not those of batch {acknowledged} of writer {writer.cluster}",
    )


def check_contents(connection, promises, writers):
    for page in connection.pages("verify"):
        require(page.code == rpc.OK and not page.problems, f"it fails verify: {page}")
    generation, promised = connection.call(status={}).status.generation, promises.get("generation", 0)
    require(generation == promised or not promised or generation >> 32 == (promised >> 32) + 1, "a claim is lost")
    for writer in writers:
        if acknowledged := promises.get(writer.cluster):
            ruin = {"changes": [{"action": "REMOVE_ALL"}]}
            repeat = connection.call(client=writer.number, sequence=acknowledged + 1, write=ruin)
            moved_on = repeat.code == rpc.OUTCOME_UNKNOWN and acknowledged + 1 < len(writer.history)
            require(repeat.code in (rpc.OK, rpc.FULL) or moved_on, "a repeat is not recognised")
    pages = list(connection.pages("load"))
    require(pages[-1].code == rpc.OK, f"it does not load: {pages[-1].message}")
    for writer in writers:
        cluster, acknowledged = writer.cluster, promises.get(writer.cluster, 0)
        held = {
            record.id: record.value for page in pages for record in page.records if model.owner(record.id) == cluster
        }
        require(
            held in writer.history[acknowledged : acknowledged + 2],
            f"batch {acknowledged} of writer {cluster} is not whole",
        )
        if writer.keeps_history:
            check_summaries(connection, writer, held, acknowledged)
    if promises.get("secret"):
        connection.secret = promises["secret"]
        require(connection.call(status=rpc.Empty()).code == rpc.OK, "credentials are lost")


def check_image(folder, image, promises, writers):
    store = Store(folder, RELEASE, journal=None)
    write_image(store.data, image)
    if "data.mdb" not in (image or {}):
        require(not promises.get("store"), "the store is gone")
        return require(store.run("init", "--journal", "16K", status=None).returncode == 0, "init cannot be repeated")
    require(promises.get("authority.pem") in (None, image.get("authority.pem")), "the authority is lost")
    require(not (promises.get("wiped") and image["journal"][4096:].strip(b"\0")), "the journal keeps old frames")
    with served_without_growth(store, image) as log, contextlib.closing(store.connect()) as connection:
        require(not (promises.get("stopped") and "cleanly" in log), "a clean stop is forgotten")
        check_contents(connection, promises, writers)


def check_images(folder, scenario, draws, without_site=None, from_fault=False):
    """Draws images at each moment, and returns how many different ones it checked. A fraction draws that seldom."""
    random, seen, waiting = Random(len(scenario.events)), set(), from_fault
    folder.mkdir(exist_ok=True)
    for event, disk, promises in moments(scenario.events, without_site):
        waiting = waiting and event.operation != "fault"
        for _ in range(0 if waiting else int(draws + random.random())):
            image = disk.image(random)
            case = hash((tuple((image or {}).items()), image is None)), tuple(promises.items())
            if case not in seen:
                seen.add(case)
                try:
                    check_image(folder, image, promises, scenario.writers)
                except BrokenPromise as broken:
                    raise BrokenPromise(f"after {event[:3]}, {broken}") from None
    return len({contents for contents, _ in seen})
