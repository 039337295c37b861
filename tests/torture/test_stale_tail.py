"""libraft 0.15 took a follower's answer to a heartbeat for a copy of the leader's new entries, if that follower had a
long enough tail from an old term. It then acknowledged a write that only the leader held. This brings that about."""

import contextlib
import re
import select
import struct

import model
import protocol_pb2 as rpc
from ensemble import Ensemble
from harness import RELEASE, wait_for
from members import PEER_PORT
from network import address, isolated

from store.replica import replica_pb2

BLOCK, FRAME_HEADER = 4096, struct.Struct("<8xQQ")
TO_PEER = f"tcp dport {PEER_PORT}"
TAIL = 5  # Enough to reach past the new leader's first entries.
STALE, NEW = model.put_app(1, 1, b"stale" * 2000), model.put_app(1, 2, b"new write")


def log_of(member):
    """Its entries by index, from the disk. The ring must not have turned."""
    entries = {}
    for contents in (path.read_bytes() for path in sorted((member.data / "log").glob("0*"))):
        offset = BLOCK
        while offset < len(contents) and (size := FRAME_HEADER.unpack_from(contents, offset)[1]):
            start = offset + FRAME_HEADER.size
            for entry in replica_pb2.Frame.FromString(contents[start : start + size]).entries:
                entries = {index: kept for index, kept in entries.items() if index < entry.index} | {entry.index: entry}
            offset = -(-(start + size) // BLOCK) * BLOCK
    return entries


def index_of(change, member):
    return next((index for index, entry in log_of(member).items() if change.value in entry.data), None)


def send(member, change, once_enrolled=lambda: None):
    """Returns its index, and the connection on which the answer would come."""
    request = (connection := member.connect()).numbered(write={"changes": [change]})
    once_enrolled()
    connection.send(request)
    return wait_for(lambda: index_of(change, member), "the write to reach the log"), connection


def grow_tail(cluster, old, others):
    """A large entry cannot leave it, and each election that it wins adds to what waits behind that."""
    first, _ = send(old, STALE)
    with cluster.network.cutting([others[0].number], [others[1].number]):
        while (last := max(log_of(old))) < first + TAIL:
            cluster.kill([old])
            cluster.serve(old)
            wait_for(lambda: max(log_of(old)) > last, "it to be elected again")
        wait_for(lambda: all(follows(member, old) for member in others), "both to hear of it")


def follows(member, leader):
    """By its log, since asking would add entries."""
    return re.findall(r"(\w+) leads the cluster|knows no leader", member.log())[-1:] == [leader.name]


def lose_a_leader_that_only_a_stale_follower_hears(folder):
    with Ensemble(folder, 3, RELEASE, "1M") as cluster, contextlib.ExitStack() as harms:
        old, others, network = cluster.leader(), cluster.followers(), cluster.network
        harms.enter_context(network.applying(f"ip saddr {address(old.number)} ip length > 1400 drop"))
        grow_tail(cluster, old, others)
        # Heartbeats use a connection that is open already. That for entries is made after an election.
        harms.enter_context(network.applying(f"ip daddr {address(old.number)} {TO_PEER} tcp flags syn drop"))
        with network.applying(f"ip saddr {address(old.number)} {TO_PEER} drop"):
            new = wait_for(lambda: next((each for each in others if follows(old, each)), None), "a new leader")
            wait_for(lambda: cluster.condition(old, new) == rpc.Member.UNREACHABLE, "the old one to fall silent")
        wait_for(lambda: cluster.condition(old, new) == rpc.Member.FIT, "it to be heard again")
        (third,) = set(others) - {new}

        def cut_off_third():
            harms.enter_context(network.isolating(third.number))

        index, connection = send(new, NEW, cut_off_third)
        # Without the old leader's answers, the new one would step down and say so well within this time.
        assert not select.select([connection.stream], [], [], 2)[0], f"it answers: {connection.receive()}"
        assert follows(new, new) and follows(old, new), "the heartbeats have stopped"
        assert log_of(old)[index].term < log_of(new)[index].term, "the tail is not stale"
        assert index_of(NEW, third) is None
        cluster.kill([new])
        harms.close()

        assert cluster.leader() is third and third.connect().load() == {}
        cluster.serve(new)
        assert cluster.digest() and cluster.leader().connect().load() == {}


def test_a_stale_tail_does_not_count_as_a_copy(tmp_path):
    isolated(lose_a_leader_that_only_a_stale_follower_hears, tmp_path)
