"""Times every command, path and call on each size of store. docs/benchmarks.md explains the table."""

import argparse
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

from harness import BUILD, RELEASE, ROOT
from rows import SCENES
from stage import SIZES, Figures, Stage, filled
from web import REST

BRIEF_SECONDS = 0.02
REPEATS, REPEATING_SECONDS = 5, 1  # A brief row is repeated until it has reached either.


def untimed():
    """The commands, paths and calls of the product that no row has."""
    jobs = [row.title.split("?")[0] for scene in SCENES for row in scene.rows]
    usage = subprocess.run([RELEASE, "--help"], capture_output=True, text=True, check=True).stdout
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)\b", usage, re.MULTILINE)
    routes = re.findall(r'^    \{(REST)? ?(?:"(.*?)")?, \w+\}', (ROOT / "rpc/http/routes.c").read_text(), re.MULTILINE)
    headers = "".join(path.read_text() for path in (ROOT / "include").iterdir())
    calls = re.findall(r"^(?!typedef)\w[\w ]* \*?(bobbin_\w+)\(", headers, re.MULTILINE)
    assert commands and routes and calls
    timed = {max((name for name in commands if f"{job} ".startswith(f"{name} ")), key=len, default=job) for job in jobs}
    paths = [f"GET {REST if is_rest else ''}{path}" for is_rest, path in routes]
    return [
        name
        for name in (*commands, *paths, *calls)
        if not any(re.fullmatch(name.replace("*", "[^/]+"), job) for job in timed)
    ]


def measure_once(stage, row):
    for job in row.before:
        stage.run(job)
    figures = stage.measure(row.job)
    assert not row.text or stage.holds(row.text, row.times), f"the output lacks {row.times} of {row.text}"
    for job in row.after:
        stage.run(job)
    return figures


def measure(stage, row):
    """The median of each figure."""
    runs = [measure_once(stage, row)]
    while row.is_brief and len(runs) < REPEATS and sum(run.seconds for run in runs) < REPEATING_SECONDS:
        runs.append(measure_once(stage, row))
    return Figures(*map(statistics.median, zip(*map(astuple, runs), strict=True)))


def cells(figures):
    if figures is None:
        return f"{'':30}"
    amounts = figures.own_bytes / 2**20, figures.server_bytes / 2**20, figures.write_seconds * 1000
    own, server, write = (f"{amount:.0f}" if amount else "-" for amount in amounts)
    return f"{figures.seconds * 1000:10.1f}{own:>6}{server:>7}{write:>7}"


def run_scene(scene, size, options, scratch, results):
    """Yields a line for each row that fails."""
    rows = [row for row in scene.rows if row.on_large or size.name != "large"]
    chosen = [row for row in rows if re.search(options.only, f"{size.name} {scene.name} {row.title}")]
    if not chosen:
        return
    with Stage(size, options.seed, filled(size, options.seed, options.keep or scratch), scratch / "stage") as stage:
        scene.begin(stage)
        for row in rows[: rows.index(chosen[-1]) + 1] if scene.is_story else chosen:
            print(f"{size.name:6}{scene.name:11}{row.title[:60]:60}", end="", file=sys.stderr, flush=True)
            try:
                figures = results.setdefault((scene.name, row), {})[size.name] = measure(stage, row)
                print(cells(figures), file=sys.stderr)
            except AssertionError as failure:
                print("failed", file=sys.stderr)
                yield f"FAILED {size.name} {scene.name} {row.title}: {str(failure).strip()}"


def is_slow(row, by_size):
    return row.is_brief and any(by_size[size].seconds > BRIEF_SECONDS for size in by_size.keys() - {"20MB"})


def print_table(results):
    print(f"{'':73}" + "".join(f"{size.name:>10}{'':20}" for size in SIZES).rstrip())
    print(f"{'':73}" + f"{'ms':>10}{'MiB':>6}{'server':>7}{'write':>7}" * len(SIZES))
    for (scene, row), by_size in results.items():
        figures = "".join(cells(by_size.get(size.name)) for size in SIZES)
        print(f"{'!' if is_slow(row, by_size) else ' '} {scene:11}{row.title[:60]:60}{figures}".rstrip())
    slow = sum(is_slow(row, by_size) for (_, row), by_size in results.items())
    print(f"{len(results)} rows. ! marks the {slow} that should take {BRIEF_SECONDS * 1000:.0f} ms and took longer.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help='a pattern to find in "STORE SCENE ROW"')
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 31))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled stores for runs with the same seed")
    options = parser.parse_args()
    if missing := untimed():
        sys.exit(f"tests/bench/wide/rows.py needs a row for: {', '.join(missing)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"seed {options.seed}")
    results, failures = {}, []
    with tempfile.TemporaryDirectory(prefix="wide-", dir=BUILD) as scratch:
        for scene in SCENES:
            for size in SIZES:
                failures += run_scene(scene, size, options, Path(scratch), results)
    print_table(results)
    sys.exit("\n".join(failures) or 0)


main()
