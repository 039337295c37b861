"""Each page and frame is flipped, zeroed and cut. Every command then gives the right data or names the damage."""

import functools
import json
import re
from collections import Counter
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from effort import effort, on_all_cores
from harness import RELEASE, Store
from scenario import write_image

PAGE = 4096
FLAGS = 10  # Where in a page LMDB has them.
OVERFLOW, KEEP = 2, 7  # Bits of their first byte and their second.
NAMES_DAMAGE = re.compile(r"damaged|cut short|is empty")
NAMES_NEXT_STEP = re.compile(r"(?i)restore|`bobbin \w+")
CRASHES = []  # Of the case in hand.
STATUS = ("status", "--json")
ADDED = {"id": "application_1_0101", "user": "ann"}


def build_store(folder, killed, tries=5):
    """Its files and its records. It has trees of two levels, large records, and old versions in free pages."""
    random, records = Random(1), {}
    epoch = rpc.Change(action=rpc.Change.PUT, id=b"epoch", value=b"\x08\x07")
    with Store(folder, RELEASE, journal="64K") as store:
        connection = store.serve("--reserve", "1M").connect()
        for step in range(150):
            changes = model.random_batch(random, 1 + step % 2, records)[0] + [model.put_token(step * 9), epoch]
            if step == 146:  # The last few stay in the journal.
                store.stop()
                connection = store.serve("--reserve", "1M").connect()
            assert connection.write(*changes).code == rpc.OK
            records = functools.reduce(model.apply, changes, records)
        store.kill() if killed else store.stop()
    files = {name: (store.data / name).read_bytes() for name in ("data.mdb", "journal")}
    if killed and not re.search("replayed [2-9]", store.error("verify", status=0)):  # A pause let the server commit.
        write_image(store.data, None)
        return build_store(folder, killed, tries - 1) if tries > 1 else pytest.fail("the journal stays empty")
    return files, records


def kinds_of_damage(files, name, flips):
    random, contents = Random(2), files[name]
    for start in range(0, len(contents.rstrip(b"\0")), PAGE):
        used = len(contents[start : start + PAGE].rstrip(b"\0")) or PAGE
        yield name, "zero", start
        yield name, "cut", start + random.choice([0, PAGE // 2])
        # Most of a page is records, but what can mislead LMDB lies at its start. Its first two pages are headers.
        for reach in [20, 64, used, used] * flips * (16 if start < 2 * PAGE else 1):
            yield name, random.randrange(8), start + random.randrange(reach)


def damaged(files, name, kind, offset):
    contents = bytearray(files[name])
    if kind == "cut":
        del contents[offset:]
    elif kind == "zero":
        contents[offset : offset + PAGE] = bytes(PAGE)
    else:
        contents[offset] ^= 1 << kind
    return {**files, name: contents}


def check_complaint(message):
    CRASHES.extend(re.findall(r"crashed with \w+", message))
    assert NAMES_DAMAGE.search(message) and NAMES_NEXT_STEP.search(message), message


def family(record_id):
    """An app and its attempts stand or fall together."""
    return re.sub(r"appattempt(_\d+_\d+)_\d+", r"application\1", record_id)


def check_load(store, connection, records):
    """Whether all was well. A record may be missing only if it is named as set aside."""
    pages = list(connection.pages("load"))
    loaded = {record.id: record.value for page in pages for record in page.records}
    assert loaded.items() <= records.items(), "wrong data"
    if pages[-1].code != rpc.OK:
        return check_complaint(pages[-1].message)
    problems = "\n".join(problem for page in connection.pages("verify") for problem in page.problems)
    named = {family(record_id) for record_id in re.findall(r"\w+_\d+", problems)}
    assert {family(missing) for missing in records.keys() - loaded.keys()} <= named, "a record is silently missing"
    assert loaded == records or (pages[-1].set_aside and store.status()["alarms"])
    return loaded == records


def check_gets(connection, records):
    for record_id in [*records, "application_1_0102"]:
        reply = connection.call(get={"id": record_id.encode()})
        if reply.code == rpc.DAMAGED:
            check_complaint(reply.message)
        else:
            expected = (rpc.OK, [records[record_id]]) if record_id in records else (rpc.NOT_FOUND, [])
            assert (reply.code, [record.value for record in reply.records]) == expected, f"wrong answer for {record_id}"


def check_server(store, records):
    whole = False
    try:
        if store.start("--reserve", "1M"):
            connection = store.connect()
            check_gets(connection, records)
            whole = check_load(store, connection, records)
            store.server.terminate()
    except (ConnectionError, FileNotFoundError):
        pass  # The server has stopped, and must have said why.
    except Exception:
        store.kill()
        raise
    if (status := store.wait()) != 0:
        assert status == 1, store.log()
        check_complaint(store.log().splitlines()[-1])
    return whole


def rows(output):
    return {tuple(line.split()) for line in output.splitlines()}


def recovered(status):
    return status.split(b'"recovered"')[1]


def run_offline(store, command, sound_output=b""):
    """Its output; or None if it named damage."""
    result = store.run(*command, status=None, stdin=json.dumps(ADDED).encode())
    assert result.returncode in (0, 1), f"{command} ended with {result.returncode}"
    if result.returncode == 1 or b"aside" in result.stdout + result.stderr:
        whole_lines = result.stdout[: result.stdout.rfind(b"\n") + 1]
        assert command[0] not in ("list", "get") or rows(whole_lines) <= rows(sound_output), "wrong data"
        return check_complaint((result.stdout + result.stderr).decode(errors="replace"))
    return re.sub(rb'"(file|free)_bytes":\d+|Compacted.*', b"", result.stdout)


class Subject:
    """A sound store and what each command gives on it. Add new offline commands here."""

    def __init__(self, folder, killed):
        self.files, self.records = build_store(folder, killed)
        victim = max(record for record in self.records if record.startswith("application"))
        added = model.put_app(1, 101).value[:-2] + b"\x1a\x03ann"
        self.commands = {
            STATUS: None,
            ("list", "apps", "--json"): None,
            ("list", "recovered"): None,
            ("usage",): None,
            ("list", "reports"): None,
            ("reserve", "list", "--json"): None,
            ("takeover", "--force"): None,
            ("get", victim, "--raw"): None,
            ("verify",): None,
            ("export", "jsonl:-"): None,
            ("quarantine", "list"): None,
            ("credentials",): None,
            ("compact",): self.records,
            ("remove", victim): model.apply(self.records, model.remove(victim)),
            ("put", "app", "-"): {**self.records, ADDED["id"]: added},
        }
        self.outputs, store = {}, Store(folder, RELEASE, journal=None)
        for command in self.commands:
            write_image(store.data, self.files)
            self.outputs[command] = run_offline(store, command)
            assert self.outputs[command] is not None
        write_image(store.data, self.files)
        self.backup = store.run("backup", "-").stdout

    def check_backup(self, store, image):
        """A backup is right or names the damage, and a restore replaces any damage."""
        write_image(store.data, image)
        result = store.run("backup", "-", status=None)
        if lacking := result.returncode != 0 or b"aside" in result.stderr:
            check_complaint(result.stderr.decode(errors="replace"))
        store.run("restore", "-", stdin=self.backup if lacking else result.stdout)
        assert store.start("--reserve", "1M")
        loaded = store.connect().load()
        store.stop()
        assert loaded == {**self.records, **{name: loaded[name] for name in ("epoch", "token-sequence")}}

    def check(self, folder, damage):
        image, store, outputs = damaged(self.files, *damage), Store(folder, RELEASE, journal=None), {}
        CRASHES.clear()
        write_image(store.data, image)
        whole = check_server(store, self.records)
        for command, records_after in self.commands.items():
            write_image(store.data, image)
            outputs[command] = run_offline(store, command, self.outputs[command])
            assert outputs[command] in (None, self.outputs[command]) or command == STATUS, f"{command} gave wrong data"
            if outputs[command] is not None and records_after:
                check_server(store, records_after)
        self.check_backup(store, image)
        if outputs[STATUS] not in (None, self.outputs[STATUS]):  # A lost record that is written anew counts twice.
            assert not whole and recovered(outputs[STATUS]) == recovered(self.outputs[STATUS]), "status is wrong"
        assert whole or outputs["verify",] is None, "verify missed it"
        assert not CRASHES or damage[0] == "data.mdb", "only LMDB's pages may lead to a signal"
        return "reported after a signal" if CRASHES else "harmless" if whole else "reported"


def check_damage(folder, damage):
    return SUBJECT.check(folder, damage)


@pytest.mark.parametrize("stop", ["stopped", "killed"])
@pytest.mark.parametrize("name", ["data.mdb", "journal"])
def test_damage_gives_the_right_data_or_a_named_error(tmp_path, report, stop, name):
    global SUBJECT  # The workers inherit it.
    SUBJECT = Subject(tmp_path, killed=stop == "killed")
    cases = list(kinds_of_damage(SUBJECT.files, name, flips=effort(1, 3)))
    cases = effort(Random(3).sample(cases, 15), cases)
    outcomes = Counter(on_all_cores(check_damage, cases))
    assert outcomes["harmless"] < len(cases)
    report(f"damage: {len(cases)} cases in {name} of a {stop} store: {dict(outcomes)}")


def test_a_page_that_passes_for_a_large_value_does_not_make_a_commit_overwrite_others(tmp_path):
    (files, records), store, refusals = build_store(tmp_path, killed=False), Store(tmp_path, RELEASE, journal=None), 0
    for offset in range(2 * PAGE + FLAGS, len(files["data.mdb"].rstrip(b"\0")), PAGE):
        write_image(store.data, damaged(files, "data.mdb", OVERFLOW, offset))
        result = store.run("put", "app", "-", status=None, stdin=json.dumps(ADDED).encode())
        if result.returncode != 0:
            refusals += 1
            check_complaint(result.stderr.decode())
            left = {name: (store.data / name).read_bytes() for name in files}
            write_image(store.data, damaged(left, "data.mdb", OVERFLOW, offset))  # Mended.
            assert store.serve("--reserve", "1M").connect().load().items() >= records.items()
            store.stop()
    assert refusals > 3


def test_a_commit_that_skips_the_list_of_tables_does_not_bring_back_an_earlier_one(tmp_path):
    subject = Subject(tmp_path, killed=True)
    tables = subject.files["data.mdb"]
    starts = [start for start in range(2 * PAGE, len(tables), PAGE) if b"records" in tables[start : start + PAGE]]
    assert {subject.check(tmp_path, ("data.mdb", KEEP, start + FLAGS + 1)) for start in starts} - {"harmless"}
