"""Witnesses record what they ask and are told, and Porcupine judges it."""

import json
import operator
import subprocess

from harness import BUILD, wait_for

PATIENT_MS, HASTY_MS = 8000, 1000


class Witnesses:
    """One on the host of each first member, which shares its side of a partition. Two more reach every host, and of
    those the hasty one often gives up, which leaves its operation open."""

    def __init__(self, cluster, seed):
        folder, urls, credentials = cluster.folder, cluster.urls(), cluster.credentials("writer")
        places = [([], PATIENT_MS), ([], HASTY_MS), *((member.prefix, PATIENT_MS) for member in cluster)]
        self.paths, self.processes = [folder / f"witness-{number}.jsonl" for number in range(len(places))], []
        for number, (prefix, deadline) in enumerate(places):
            command = [*prefix, BUILD / "witness", urls, credentials, str(seed * 10 + number + 1), str(deadline)]
            with open(self.paths[number], "w") as output:
                self.processes.append(subprocess.Popen(command, stdout=output))
            wait_for(self.paths[number].read_text, "a witness to connect")  # Handshakes are dear, so one at a time.

    def sizes(self):
        assert all(process.poll() is None for process in self.processes), "a witness has ended"
        return [path.stat().st_size for path in self.paths]

    def await_progress(self):
        before = self.sizes()
        wait_for(lambda: all(map(operator.gt, self.sizes(), before)), "every witness to get an answer")

    def history(self):
        """So far, without a line that is still being written."""
        records = enumerate(path.read_text().split("\n")[:-1] for path in self.paths)
        return [{"witness": number, **json.loads(line)} for number, lines in records for line in lines]

    def finish(self):
        for process in self.processes:
            process.terminate()
        assert all(process.wait(30) == 0 for process in self.processes), "a witness has failed"
        return self.history()


def verdict(history):
    lines = "\n".join(map(json.dumps, history))
    checked = subprocess.run([BUILD / "checker"], input=lines, capture_output=True, text=True)
    return (checked.stdout + checked.stderr).strip()


def succeeded(history, call):
    return [op for op in history if op["call"] == call and op["outcome"] == "ok"]


def with_stale_read(history):
    """A copy in which one read gives what a member that had missed a single acknowledged write would give."""
    writes = succeeded(history, "write")
    for read in succeeded(history, "get")[20:]:
        earlier = [write for write in writes if write["key"] == read["key"] and write["end"] < read["start"]]
        missed = max(earlier, key=lambda write: write["start"], default=None)
        if overwritten := [write for write in earlier if write["end"] < missed["start"]]:
            values = list(read["values"])
            values[read["key"]] = max(overwritten, key=lambda write: write["start"])["value"]
            return [{**op, "values": values} if op is read else op for op in history], read
    raise AssertionError("no read follows two writes")


def with_claim_applied_twice(history):
    """A copy in which one claim, and so each later one, has a generation too many."""
    repeated = succeeded(history, "claim")[3]["generation"]
    return [
        {**op, **{field: op[field] + (1 << 32) for field in ("under", "generation") if op[field] >= repeated}}
        for op in history
    ]
