"""`make test` runs a short, seeded slice of each harness here. `make torture` sets TORTURE and runs them whole."""

import multiprocessing
import os
import tempfile
from pathlib import Path

FULL = "TORTURE" in os.environ


def effort(in_slice, in_full):
    return in_full if FULL else in_slice


def run_in_folder(function, case):
    with tempfile.TemporaryDirectory(prefix="bobbin-", dir="/dev/shm") as folder:
        try:
            return function(Path(folder), case)
        except Exception as failure:
            raise AssertionError(f"in case {case}: {failure}") from failure


def on_all_cores(function, cases):
    """Calls function(folder, case) for each case. The folders are in memory: the disk is simulated or plays no part."""
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.starmap(run_in_folder, [(function, case) for case in cases], chunksize=1)
