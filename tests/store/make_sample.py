"""Writes a format's sample for test_formats.py. The keys in it guard nothing.

PYTHONPATH=tests/support:build/python build/venv/bin/python tests/store/make_sample.py NUMBER
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import model
import protocol_pb2 as rpc
from harness import RELEASE, Store
from migration import RECORDS, filled, raw
from test_formats import FORMATS, SAMPLES, reopen, view

ADDRESSES = ("--peer", "127.0.0.1:17401", "--url", "tls+tcp://127.0.0.1:17400")


def every_kind():
    def der(command):
        return subprocess.run(command, shell=True, check=True, capture_output=True).stdout

    key = der("openssl genrsa 2048 | openssl pkcs8 -topk8 -nocrypt -outform DER")
    certificate = der("openssl req -x509 -newkey rsa:2048 -noenc -keyout /dev/null -subj /CN=proxy -outform DER")
    large = model.put_app(2, 1, b"compressible " * 2000 + bytes(range(256)) * 20, live=False)
    return [
        *RECORDS,
        *(raw("proxy-key", key), raw("proxy-certificate", certificate), raw(large.id.decode(), large.value)),
        {"id": "version", "major_version": 1, "minor_version": 0},
        {"id": model.app_id(2, 2), "application_state": "RMAPP_KILLED"},
        {"id": model.app_id(2, 3), "application_state": "RMAPP_FAILED"},
    ]


def make_sample(folder, number):
    with filled(Store(folder, RELEASE, journal="16K"), every_kind()) as store:
        store.credentials("reader")
        if FORMATS[number] == "a member":
            store.run("cluster", "init", "--name", "a", *ADDRESSES)
        store.serve("--quota", "1G", "--reserve", "256K", *(("--keep-history", "36500d") if number == 3 else ()))
        store.run("quarantine", model.app_id(2, 2))
        store.run("remove", model.app_id(2, 3))
        store.run("backup", folder / "backup")
        in_backup, holder = view(store), store.connect()
        holder.claim("rm1")
        time.sleep(1)  # For a commit, so that the next write is alone in the journal.
        assert holder.write(model.put_app(3, 1), model.remove("application_1_10000")).code == rpc.OK
        store.kill()
    (store.data / "bobbin.sock").unlink()
    shutil.copytree(store.data, folder / "copy/data")
    reopen(copy := Store(folder / "copy", RELEASE, journal=None), number)
    (folder / "expected.json").write_text(json.dumps({"store": view(copy), "backup": in_backup}, indent=1))
    assert model.app_id(3, 1) in view(copy)["export"] and model.app_id(3, 1) not in in_backup["export"]
    anonymous = ("--owner=0", "--group=0", "--numeric-owner")
    sample = SAMPLES / f"{number}.tar.xz"
    subprocess.run(["tar", *anonymous, "-cJf", sample, "-C", folder, "data", "backup", "expected.json"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make_sample(Path(scratch), int(sys.argv[1]))
