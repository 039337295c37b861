"""Faults strike a cluster while clients use it. What they saw must be linearizable, and the members must end alike."""

import contextlib
import os
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import faults
import model
import pytest
from effort import effort
from ensemble import Ensemble
from harness import ASAN, RELEASE
from history import Witnesses, succeeded, verdict, with_claim_applied_twice, with_stale_read
from network import isolated

ROUNDS_AT_ONCE = 4  # A round mostly waits.
FIRST_SEED = int(os.environ.get("SEED", 0))


@contextlib.contextmanager
def witnessed(cluster, seed):
    """Afterwards it compares the members, and checks the witnesses' history."""
    yield (witnesses := Witnesses(cluster, seed))
    cluster.settle()
    witnesses.await_progress()
    history = witnesses.finish()
    assert cluster.digest()
    assert (found := verdict(history)) == "linearizable", found


def choose_operation(cluster, random):
    """The cluster swings between three members and five."""
    size = len(cluster.members)
    cluster.growing = size == 3 or (size == 4 and cluster.growing)
    resize = faults.add if cluster.growing else faults.remove
    return random.choice([resize, resize, resize, faults.replace, faults.hand_over, faults.compact])


def strike(cluster, random):
    """One fault or a few that overlap. Returns their names."""
    mishaps, chosen = faults.MISHAPS + [faults.power_cut] * 5 * cluster.traced, []
    if random.random() < 0.25:
        cluster.settle()
        chosen.append(choose_operation(cluster, random))
    chosen += random.choices(mishaps, k=random.choice([1, 1, 2, 3]) - len(chosen))
    struck, pauses = [], [random.choice([0, 0.02, 0.3, 0.9]) for _ in chosen[1:]] + [random.uniform(0.2, 1.4)]
    with contextlib.ExitStack() as undoing:
        for fault, pause in zip(chosen, pauses, strict=True):
            if cluster.targets():
                victims = undoing.enter_context(contextlib.contextmanager(fault)(cluster, Random(random.random())))
                cluster.note(f"{fault.__name__}: {' '.join(member.name for member in victims)}")
                struck.append(fault.__name__)
                time.sleep(pause)
        cluster.note("healing")
    cluster.leader()
    time.sleep(random.choice([0, 0.1, 0.3]))
    return struck


def scarce_calls(history, faults_struck):
    shares = {"write": 3, "load": 5, "claim": 0.5, "renew": 0.3}
    return [call for call, share in shares.items() if len(succeeded(history, call)) < share * faults_struck]


def run_round(folder, seed, least):
    random, counts = Random(seed), Counter()
    program, traced = [(RELEASE, True), (ASAN, False), (RELEASE, False)][seed % 3]
    size, journal = random.choice([3, 3, 3, 5]), random.choice(["16K", "16K", "256K"])
    with Ensemble(folder, size, program, journal, traced) as cluster:
        cluster.leader().connect().write(*(model.put_app(1, number, random.randbytes(9000)) for number in range(250)))
        with witnessed(cluster, seed) as witnesses:
            while counts.total() < least or (scarce := scarce_calls(witnesses.history(), least)):
                assert counts.total() < 10 * least, f"too few of {scarce} succeeded to prove anything"
                counts.update(strike(cluster, random))
        terms = cluster.term()
    history = witnesses.history()
    copies = sum(path.read_text().count("info: copied") for path in folder.glob("*/*.log"))
    return counts, Counter(f"{op['outcome']} operations" for op in history) + Counter(terms=terms, copies=copies)


def listed(counts):
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.most_common())


def test_every_history_is_linearizable_and_the_members_end_alike(tmp_path, report):
    rounds, least = effort((3, 6), (42, 24))
    with ThreadPoolExecutor(ROUNDS_AT_ONCE) as pool:
        seeds = range(FIRST_SEED, FIRST_SEED + rounds)
        started = [pool.submit(isolated, run_round, tmp_path / f"seed-{seed}", seed, least) for seed in seeds]
    assert not (failures := [str(each.exception()) for each in started if each.exception()]), "\n".join(failures)
    struck, seen = (sum(counts, Counter()) for counts in zip(*(each.result() for each in started), strict=True))
    report(f"clusters: {struck.total()} faults in {rounds} rounds: {listed(struck)}\n  {listed(seen)}")


def record_failovers(folder, death):
    """The history, and the moments at which a leader died."""
    moments = []
    with Ensemble(folder, 3, RELEASE, "256K") as cluster, witnessed(cluster, 0) as witnesses:
        for _ in range(effort(1, 10)):
            with {"kill": cluster.killing, "silence": cluster.pausing}[death](cluster.settle()):
                moments.append(time.monotonic_ns())
                time.sleep(2.5)
    return witnesses.history(), moments


@pytest.fixture(scope="module", params=effort(["silence"], ["kill", "silence"]))
def failovers(request, tmp_path_factory):
    return request.param, *isolated(record_failovers, tmp_path_factory.mktemp(request.param), request.param)


def test_writes_resume_after_the_leaders_death(failovers, report):
    death, history, moments = failovers
    writes = [op for op in history if op["witness"] == 0 and op["call"] == "write"]
    assert all(op["outcome"] != "unknown" for op in writes)
    seconds = [(next(op["end"] for op in writes if op["start"] > moment) - moment) / 1e9 for moment in moments]
    report(f"writes resume after {death}: median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")


def test_the_checker_catches_a_stale_read_and_a_claim_applied_twice(failovers):
    _, history, _ = failovers
    stale, read = with_stale_read(history)
    assert f"not linearizable: no order explains {{Call:get Start:{read['start']} " in verdict(stale)
    assert "not linearizable" in verdict(with_claim_applied_twice(history))
