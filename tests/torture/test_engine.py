"""More seeds of the simulated cluster in tests/store/engine_test.c."""

import os
import subprocess

from effort import effort, on_all_cores
from harness import BUILD

SEEDS = 5  # In one run.


def simulate(folder, first):
    env = {**os.environ, "FIRST_SEED": str(first), "TMPDIR": str(folder), "ASAN_OPTIONS": "abort_on_error=1"}
    run = subprocess.run([BUILD / "asan/unit", "--filter", "engine/members_agree*"], env=env, capture_output=True)
    assert run.returncode == 0 and b"Passing: 1 " in run.stderr, run.stderr.decode()


def test_simulated_members_agree(report):
    firsts = range(1 + SEEDS, 1 + effort(20, 2500), SEEDS)
    on_all_cores(simulate, firsts)
    report(f"simulated clusters: {len(firsts) * SEEDS} seeds")
