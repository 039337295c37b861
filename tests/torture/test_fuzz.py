"""Runs each target of tests/fuzz: for a fixed number of seeded inputs, or in the whole run for ten minutes."""

import re
import shutil
import subprocess

from effort import effort, on_all_cores
from harness import BUILD, ROOT

TARGETS = sorted(path.stem for path in (ROOT / "tests/fuzz").glob("*.c") if path.stem != "fuzz")


def fuzz(folder, target):
    findings = ROOT / "tests/fuzz/findings" / target
    shutil.copytree(findings, folder / "corpus") if findings.exists() else (folder / "corpus").mkdir()
    amount = effort(["-seed=1", "-runs=1000"], ["-max_total_time=600"])
    limits = ["-max_len=8192", "-timeout=20", "-close_fd_mask=2", f"-artifact_prefix={BUILD}/fuzz/{target}-"]
    run = subprocess.run([BUILD / f"fuzz/fuzz-{target}", *amount, *limits, "corpus"], cwd=folder, capture_output=True)
    log = run.stderr.decode(errors="replace")
    assert run.returncode == 0, f"fix this, then keep the input in {findings}:\n{log[-6000:]}"
    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", log)[0]
    assert int(edges) > 40
    return f"fuzzing: {target}, {runs} inputs, {edges} edges"


def test_no_input_breaks_a_parser(report):
    assert TARGETS
    for line in on_all_cores(fuzz, TARGETS):
        report(line)
