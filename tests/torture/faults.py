"""What can befall a cluster. Each is a generator that does its harm, yields while that lasts, and then undoes it."""

import contextlib
import errno
import subprocess
import time

import model
import protocol_pb2 as rpc
from harness import wait_for
from network import HOSTS, between

AIMED_AT_LEADER = 0.75


def victim(cluster, random):
    aimed, any_member, view = random.random() < AIMED_AT_LEADER, random.choice(cluster.targets()), cluster.view()
    return view[0] if aimed and view and view[0] in cluster.targets() else any_member


def victims(cluster, random, count):
    first = victim(cluster, random)
    others = [member for member in cluster.targets() if member is not first]
    return [first, *random.sample(others, min(count - 1, len(others)))]


def majority(cluster):
    return len(cluster.members) // 2 + 1


def all_but(member):
    return set(HOSTS) - {member.number}


# Processes and disks


def kill(cluster, random, count=1, loses_writes=False):
    cluster.kill(dead := victims(cluster, random, count))
    yield dead
    for member in dead:
        if loses_writes:
            cluster.lose_unflushed_writes(member, random)
        cluster.serve(member)


def kill_majority(cluster, random):
    return kill(cluster, random, majority(cluster))


def kill_all(cluster, random):
    return kill(cluster, random, len(HOSTS))


def power_cut(cluster, random):
    return kill(cluster, random, random.choice([1, majority(cluster), len(HOSTS)]), loses_writes=True)


def restart(cluster, random):
    (member := victim(cluster, random)).stop()
    yield [member]
    cluster.serve(member)


def pause(cluster, random):
    with cluster.pausing(member := victim(cluster, random)):
        yield [member]


def pause_and_wake_cut_off(cluster, random):
    """A leader then wakes among its own clients alone, and has no word that it was deposed."""
    with cluster.network.isolating((member := victim(cluster, random)).number):
        with cluster.pausing(member):
            yield [member]
        time.sleep(0.2)


def fill(member):
    try:
        with open(filler := member.data.with_name("filler"), "ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
    except OSError as failure:
        assert failure.errno == errno.ENOSPC
    return filler


def full_disk(cluster, random):
    """Records are then added until the member has used up its reserve too."""
    filler, apps = fill(member := victim(cluster, random)), range(60)
    for number in apps:
        if not (view := cluster.view()) or cluster.condition(member, view[0]) == rpc.Member.FULL:
            break
        cluster.write(model.put_app(2, number, random.randbytes(100_000)))
    yield [member]
    filler.unlink(missing_ok=True)
    cluster.write(*(model.remove(model.app_id(2, number)) for number in apps))


# The network


def isolation(cluster, random, verdict="drop"):
    cut_off = victims(cluster, random, random.randint(1, max(1, majority(cluster) - 1)))
    with cluster.network.isolating(*(member.number for member in cut_off), verdict=verdict):
        yield cut_off


def resets(cluster, random):
    return isolation(cluster, random, f"numgen random mod 101 < {random.choice([10, 100])} reject with tcp reset")


def loss(cluster, random):
    member, share = victim(cluster, random), random.choice([5, 20, 50])
    with cluster.network.cutting(
        random.choice([[member.number], HOSTS]), HOSTS, f"numgen random mod 100 < {share} drop"
    ):
        yield [member]


def partial_partition(cluster, random):
    """One member loses some of the others, while the rest still reach both."""
    first, *lost = victims(cluster, random, random.randint(2, max(2, len(cluster.members) - 1)))
    with cluster.network.cutting([first.number], [member.number for member in lost] or all_but(first)):
        yield [first, *lost]


def one_way_partition(cluster, random):
    """Dropping every packet soon stalls TCP both ways. Sparing its bare acknowledgements keeps the other way open."""
    member = victim(cluster, random)
    ends = random.sample([[member.number], all_but(member)], 2)
    with cluster.network.applying(f"{between(*ends)} {random.choice(['', 'ip length > 80'])} drop"):
        yield [member]


# What an operator does. These begin on a sound cluster, and other faults may strike before they end.


@contextlib.contextmanager
def commanding(cluster, *arguments):
    """Runs a command meanwhile. A fault may make it fail, but not crash or hang."""
    cluster.note(arguments)
    with open(cluster.folder / "events.log", "a") as events:
        command = subprocess.Popen([cluster.program, *arguments], stdout=events, stderr=events)
    yield
    assert command.wait(60) in (0, 1), f"{arguments} crashed"


def hand_over(cluster, random):
    with commanding(cluster, "cluster", "lead", (heir := random.choice(cluster.followers())).name, *cluster.where()):
        yield [heir]


def compact(cluster, random):
    with commanding(cluster, "compact", "--data", (member := victim(cluster, random)).data):
        yield [member]


def add(cluster, random):
    yield [cluster.add()]


def remove(cluster, random):
    member = victim(cluster, random)
    arguments = "cluster", "remove", member.name, *cluster.where()
    cluster.leaving.add(member)

    def is_gone():
        leader, seen = wait_for(cluster.view, "a leader")
        if listed := any(each.name == member.name for each in seen.members):
            leader.run(*arguments, where=(), status=None)
        return not listed

    with commanding(cluster, *arguments):
        yield [member]
    wait_for(is_gone, "the removal")
    cluster.forget(member)
    cluster.retire(member)


def replace(cluster, random):
    """A member's disk is lost. The next has its name and host, or new ones."""
    cluster.kill([lost := victim(cluster, random)])
    cluster.retire(lost)
    heir = cluster.add(cluster.new(random.choice([lost, None])), replacing=lost)
    if heir.name != lost.name:
        cluster.forget(lost)
    yield [lost, heir]


MISHAPS = [kill, kill, kill_majority, kill_all, restart, pause, pause_and_wake_cut_off, full_disk]
MISHAPS += [isolation, isolation, partial_partition, one_way_partition, one_way_partition, loss, resets]
