"""App lives churn while readers come, stall and die. Without compaction, the file, memory and start-up level off."""

import contextlib
import shutil
import subprocess
import time
from collections import deque
from pathlib import Path
from random import Random

from effort import effort
from harness import BUILD, RELEASE, Store

STAGES = 10


def disturb(store, random, stalled):
    """One reader: it reads to the end, dies after a page, or stops reading and stays."""
    with contextlib.suppress(ConnectionError):
        reader = store.connect(*random.choice([("ipc", None), ("tcp", "reader")]))
        manner = random.choice(["reads", "dies", "stalls"])
        if manner == "reads":
            assert reader.load()
        elif manner == "dies":
            reader.send(reader.request(load={"cursor": reader.call(load={}).cursor}))
        else:
            reader.stream.sendall(reader.frame(reader.request(load={})) * random.choice([1, 1, 1, 5]))
            stalled.append(reader)


def start_up(store, folder):
    """Of a copy, so that the server itself runs throughout. Page faults are its work, free of the machine's noise."""
    with Store(folder, RELEASE, journal=None) as copy:
        shutil.copytree(store.data, copy.data, ignore=shutil.ignore_patterns("*.sock"), dirs_exist_ok=True)
        started = time.monotonic()
        assert copy.start()
        return int(Path(f"/proc/{copy.server.pid}/stat").read_text().split()[9]), time.monotonic() - started


def test_size_memory_and_start_up_level_off(tmp_path, tmp_path_factory, report):
    lives, kept = effort((30_000, 1000), (5_000_000, 10_000))
    random, stalled, samples, copy = Random(1), deque(maxlen=8), [], tmp_path_factory.mktemp("copy")
    with Store(tmp_path, RELEASE, journal="8M") as store:
        store.credentials("reader")
        store.serve("--reserve", effort("8M", "64M"))
        for stage in range(STAGES):
            span = [str(lives * edge // STAGES) for edge in (stage, stage + 1)]
            churn = subprocess.Popen([BUILD / "churn", store.data, *span, str(kept)])
            while time.sleep(effort(0.02, 0.2)) or churn.poll() is None:
                disturb(store, random, stalled)
            assert churn.returncode == 0
            stalled.clear()
            time.sleep(0.5)  # For the idle commit, after which the files stand still.
            status = store.status()
            assert status["records"]["apps"] == kept
            samples.append((status["file_bytes"], store.memory("RssAnon"), *start_up(store, copy)))
        assert store.json("verify")[0]["problems"] == 0

    sizes, memories, faults, seconds = zip(*samples, strict=True)
    report(f"soak: {lives} lives, {kept} kept; after each tenth:")
    report(f"  file MiB {[size >> 20 for size in sizes]}\n  memory MiB {[size >> 20 for size in memories]}")
    report(f"  start-up page faults {list(faults)}, ms {[round(1000 * each) for each in seconds]}")
    for series, allowance in [(sizes, 4 << 20), (memories, 16 << 20), (faults, 50)]:
        assert max(series[STAGES // 2 :]) <= 1.1 * max(series[: STAGES // 2]) + allowance, series
