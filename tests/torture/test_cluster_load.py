"""A cluster at its limits: a large store, a full-rate load and full disks."""

import contextlib
import itertools
import subprocess
import time
from random import Random

import faults
import model
import protocol_pb2 as rpc
from effort import effort
from ensemble import Ensemble
from harness import BUILD, RELEASE, wait_for
from members import Members
from network import isolated

WORKING_MAX = 96 << 20
SNAPSHOT_MAX = 128 << 20  # What the leader may keep besides, of what changes during a copy. See docs/limits.md.


def members_at(leader):
    with contextlib.closing(leader.connect()) as connection:
        reply = connection.call(members={})
    assert reply.code == rpc.OK and reply.members.leader == reply.members.answering, f"{leader.name} no longer leads"
    return reply.members


@contextlib.contextmanager
def churning(leader):
    """App lives at full rate, none of whose writes may fail. Gives a connection that shares their claim."""
    with subprocess.Popen([BUILD / "churn", leader.data, "0", "1000000000", "1000"]) as churn:
        try:
            connection = leader.connect()
            wait_for(lambda: connection.call(status={}).status.holder == "churn", "the load to start")
            connection.generation = connection.call(status={}).status.generation
            yield connection
            assert churn.poll() is None, "a write has failed"
        finally:
            churn.kill()


def fill_store(store, size):
    random, connection = Random(1), store.serve("--quota", "4G").connect()
    for start in range(0, size // 20_000 + 1, 200):
        apps = (model.put_app(2, n, random.randbytes(20_000), live=False) for n in range(start, start + 200))
        assert connection.write(*apps).code == rpc.OK
    store.stop()


def peak_memory_until_it_votes(leader, newcomer):
    peaks = [0, 0]

    def votes():
        time.sleep(0.02)
        peaks[:] = map(max, peaks, (member.memory("RssAnon") for member in (leader, newcomer)))
        return all(member.voter for member in members_at(leader).members)

    wait_for(votes, "the newcomer to catch up", 300)
    return peaks


def test_a_new_member_copies_a_large_store_under_load_in_bounded_memory(tmp_path, report):
    size = effort(100 << 20, 2 << 30)
    with Members(tmp_path, 0, RELEASE, journal="8M") as cluster:
        (first := cluster.new()).run("init", "--journal", "8M")
        fill_store(first, size)
        cluster.found(first)
        cluster.add()
        term = members_at(leader := cluster.settle(300)).term
        with churning(leader):
            started = time.monotonic()
            peaks = peak_memory_until_it_votes(leader, cluster.add())
            seconds = time.monotonic() - started
        cluster.settle(300)  # It votes once it has the log, and has yet to apply what came during the copy.
        assert cluster.digest() and members_at(leader).term == term and leader.status()["record_bytes"] > size
    report(f"join: {size >> 20} MiB in {seconds:.1f} s; leader and newcomer held {[peak >> 20 for peak in peaks]} MiB")
    assert peaks[0] < WORKING_MAX + effort(0, SNAPSHOT_MAX) and peaks[1] < WORKING_MAX


def test_a_full_rate_load_with_huge_records_causes_no_election(tmp_path, report):
    huge, count = model.put_app(0, 1, Random(1).randbytes(20_000_000)), effort(2, 60)
    with Members(tmp_path, 3, RELEASE, journal="8M") as cluster:
        term, started = members_at(leader := cluster.leader()).term, time.monotonic()
        with churning(leader) as connection:
            for _ in range(count):
                assert (reply := connection.write(huge)).code == rpc.OK, reply.message
                time.sleep(0.7)
        seconds, lives = time.monotonic() - started, int(leader.ids("apps")[-1].rsplit("_", 1)[1])
        assert cluster.digest() and members_at(leader).term == term
    report(f"full rate: {lives} app lives and {count} records of 20 MB in {seconds:.0f} s, with no election")


def fill_every_disk(folder):
    random = Random(1)
    with Ensemble(folder, 3, RELEASE, "256K", options=("--reserve", "4M")) as cluster:

        def write(*changes):
            return wait_for(lambda: cluster.write(*changes), "an answer").code

        def submit(number):
            return write(model.put_app(1, number, random.randbytes(100_000), new=True))

        cluster.leader().connect().claim("rm")
        assert write(*(model.put_app(1, number, random.randbytes(20_000)) for number in range(50))) == rpc.OK
        fillers = list(map(faults.fill, cluster))
        refused = next(number for number in itertools.count(50) if submit(number) != rpc.OK)
        for _ in range(2):
            assert submit(refused) == rpc.FULL and cluster.leader().status()["alarms"]
            for number in range(effort(12, 120)):  # Enough to turn the log's ring, which cannot grow.
                updates = (model.put_app(1, (3 * number + n) % 50, random.randbytes(21_000)) for n in range(3))
                assert write(*updates) == rpc.OK, "an update is refused"
            cluster.kill([leader := cluster.leader()])
            cluster.serve(leader)
        assert write(*(model.remove(model.app_id(1, number)) for number in range(50))) == rpc.OK
        for filler in fillers:
            filler.unlink()
        wait_for(lambda: submit(refused) == rpc.OK, "new apps to be taken again")
        assert cluster.digest()


def test_full_disks_refuse_new_apps_but_take_updates_and_removals(tmp_path):
    isolated(fill_every_disk, tmp_path)
