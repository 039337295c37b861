"""More seeds for the scheduler's crash simulation, tests/scheduler/crash_test.c."""

import os
import re
import subprocess
from collections import Counter

from effort import effort, on_all_cores
from harness import BUILD

BATCH = 8


def simulate(_, first):
    seeds = {"SEEDS": f"{first} {first + BATCH - 1}", "ASAN_OPTIONS": "abort_on_error=1"}
    run = subprocess.run([BUILD / "asan/unit", "--filter", "crash/*"], capture_output=True, env=os.environ | seeds)
    assert run.returncode == 0, run.stderr.decode()
    return Counter({name: int(count) for count, name in re.findall(r"(\d+) ([a-z ]+)", run.stdout.decode())})


def test_no_seed_breaks_the_scheduler(report):
    firsts = range(1001, 1001 + effort(1, 100) * BATCH, BATCH)
    total = sum(on_all_cores(simulate, firsts), Counter())
    assert total["crashes"] > len(firsts) * BATCH
    report(f"scheduler crashes: {len(firsts) * BATCH} seeds, " + ", ".join(f"{n} {name}" for name, n in total.items()))
