"""More seeds of the simulated cluster in tests/store/engine_test.c."""

import os
import subprocess

from effort import effort, on_all_cores
from harness import BUILD

SEEDS = 5  # In one run.


def simulate(_, first):
    # The logs lie in memory, since the simulation cuts no power and their flushes would take most of its time.
    env = {**os.environ, "FIRST_SEED": str(first), "TMPDIR": "/dev/shm", "ASAN_OPTIONS": "abort_on_error=1"}
    run = subprocess.run([BUILD / "asan/unit", "--filter", "engine/members_agree*"], env=env, capture_output=True)
    assert run.returncode == 0 and b"Passing: 1 " in run.stderr, run.stderr.decode()


def test_simulated_members_agree(report):
    firsts = range(1 + SEEDS, 1 + effort(20, 2500), SEEDS)
    list(on_all_cores(simulate, firsts))
    report(f"simulated clusters: {len(firsts) * SEEDS} seeds")
