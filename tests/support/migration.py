"""Records of every kind for import and export, and ways to compare stores and folders."""

import base64
import json

from harness import Store

APP, ATTEMPT = "application_1_0001", "appattempt_1_0001_000001"
FORMATS = ("jsonl", "fs", "leveldb")


def raw(record_id, value, **more):
    return {"id": record_id, "raw": base64.b64encode(value).decode(), **more}


RECORDS = [
    {"id": APP, "user": "ann", "diagnostics": 'é\n"\u202e'},
    {"id": ATTEMPT, "app_attempt_tokens": "aHVudGVyMg=="},
    {"id": "application_1_10000", "application_state": "RMAPP_FINISHED", "unknown_fields": "ogYBeA=="},
    {"id": "appattempt_1_10000_000002"},
    {"id": "reservation_1_0001", "plan": "root.a b", "user": "ann"},
    {"id": "reservation_1_0001", "plan": "root.é"},
    raw("RMDelegationToken_5", b"\0\3ann\4yarn\3bob\1\2\5\1" + bytes(8)),  # As old releases wrote it.
    {"id": "DelegationKey_1", "expiry_date": "7", "key": "AQID"},
    {"id": "token-sequence", "sequence_number": 5},
    {"id": "amrm-keys", "current_master_key": {"key_id": 1, "bytes": "AQID"}},
    raw("epoch", b"\x08\x01\x08\x82\x00"),  # A field given twice, the second time at needless length.
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def filled(store, records=RECORDS):
    store.run("import", "jsonl:-", stdin=lines(records))
    return store


def beside(store, name):
    """Another store, which is empty."""
    (store.folder / name).mkdir()
    return Store(store.folder / name, store.program)


def contents(store):
    return store.run("export", "jsonl:-").stdout


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
