"""Stores and backups that earlier versions wrote open whole. A new format gets a new sample; old ones stay."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import Store
from migration import beside

SAMPLES = Path(__file__).parent / "formats"
FORMATS = {1: "a single server", 2: "a member", 3: "history"}


def view(store):
    return {
        "export": store.run("export", "jsonl:-", "--force").stdout.decode(),
        "aside": [record["id"] for record in store.json("quarantine", "list")],
        "history": [app["id"] for app in store.json("list", "history")],
        "quota": store.status()["quota_bytes"],
    }


def without_counters(seen):
    """A restore raises them."""
    return {**seen, "export": re.sub(r'{"id":"(epoch|token-sequence)".*', r"\1", seen["export"])}


def committed_records(store):
    return subprocess.check_output(["mdb_dump", "-n", "-s", "records", store.data / "data.mdb"]).split(b"HEADER=END")[1]


def reopen(store, number):
    if FORMATS[number] == "a member":
        before = committed_records(store)
        store.run("cluster", "dissolve")
        assert committed_records(store) != before, "the log held no write that the tables lacked"
    else:
        assert b"replayed 1 frame(s)" in store.run("status").stderr


def unpacked(store, number):
    subprocess.run(["tar", "--no-same-owner", "-xf", SAMPLES / f"{number}.tar.xz", "-C", store.folder], check=True)
    return json.loads((store.folder / "expected.json").read_text())


@pytest.mark.parametrize("number", FORMATS, ids=FORMATS.values())
def test_a_store_that_was_killed_opens_whole(tmp_path, number):
    store = Store(tmp_path, journal=None)
    expected = unpacked(store, number)
    reopen(store, number)
    assert view(store) == expected["store"] and all(store.status()["records"].values())
    assert [grant["name"] for grant in store.json("credentials")] == ["reader.credentials"]


@pytest.mark.parametrize("number", FORMATS, ids=FORMATS.values())
def test_a_backup_restores_whole(tmp_path, number):
    store = Store(tmp_path, journal=None)
    expected, restored = unpacked(store, number), beside(store, "restored")
    restored.run("restore", tmp_path / "backup")
    assert without_counters(view(restored)) == without_counters(expected["backup"])
