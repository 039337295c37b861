"""`make test` runs a short, seeded slice of each harness here. `make torture` sets TORTURE and runs them whole."""

import multiprocessing
import os
import tempfile
import traceback
from pathlib import Path

import pytest

FULL = "TORTURE" in os.environ


def effort(in_slice, in_full):
    return in_full if FULL else in_slice


def run_in_folder(function, case):
    with tempfile.TemporaryDirectory(prefix="bobbin-", dir="/dev/shm") as folder:
        try:
            return function(Path(folder), case), None
        except Exception:
            return None, f"In case {case}: {traceback.format_exc(limit=-2)}"


def on_all_cores(function, cases):
    """Calls function(folder, case) for each case. The folders are in memory: the disk is simulated or plays no part."""
    with multiprocessing.get_context("fork").Pool() as pool:
        results, failures = zip(*pool.starmap(run_in_folder, [(function, case) for case in cases], 1), strict=True)
    if failures := list(filter(None, failures)):
        print(*filter(None, results[:10]), sep="\n")
        pytest.fail(f"{len(failures)} of {len(results)} cases failed.\n" + "\n".join(failures[:100]), pytrace=False)
    return results
