"""Each write, sync, allocation and rename fails in turn, and nothing is acknowledged that a power cut then takes."""

import subprocess
import time

import model
import protocol_pb2 as rpc
import pytest
from effort import effort, on_all_cores
from harness import BUILD, RELEASE, Store, wait_for
from images import check_image, check_images, moments
from scenario import COUNTED, SHIM, Scenario, whole_life


def spoil_one_operation(folder, fault):
    scenario = whole_life(Scenario(folder, seed=1, fault=fault))
    scenario.fault = None
    scenario.serve(1)
    *_, (_, _, promises) = moments(scenario.events)
    assert promises[1] == len(scenario.writers[0].history) - 1, "the store did not come back"
    images = check_images(folder / "image", scenario, draws=effort(0.04, 0.08), from_fault=True)
    left = {path.name: path.read_bytes() for path in scenario.store.data.iterdir()}
    check_image(folder / "image", left, promises, scenario.writers)
    return scenario.was_spoiled(), images


@pytest.mark.parametrize("kind", ["EIO", "ENOSPC", "short", "kill"])
def test_no_failed_operation_leads_to_a_false_acknowledgement(tmp_path, report, kind):
    operations = sum(event.operation in COUNTED for event in whole_life(Scenario(tmp_path, seed=1)).events)
    faults = [(kind, number) for number in range(1 + len(kind) % effort(23, 1), operations + 1, effort(23, 1))]
    spoiled, images = zip(*on_all_cores(spoil_one_operation, faults), strict=True)
    assert sum(spoiled) > 0.7 * len(faults)  # On a busy machine a life may commit more often than the next.
    report(f"I/O errors: {kind} at {sum(spoiled)} of {operations} operations, then {sum(images)} images")


def test_a_stalled_sync_fences_nobody_and_raises_an_alarm(tmp_path):
    seconds, lease, flag = effort(5, 15), effort("2", "10"), tmp_path / "stall"
    with Store(tmp_path, RELEASE) as store:
        shim = {"LD_PRELOAD": SHIM, "SHIM_DATA": store.data, "SHIM_FAULT": f"stall {seconds} {flag}"}
        holder, rival, outsider = (store.serve("--lease", lease, env=shim).connect(), store.connect(), store.connect())
        holder.claim("rm1")
        takeover = rival.numbered(claim=rpc.Claim(name=b"rm2", if_lapsed=holder.generation))
        intrusion = outsider.numbered(write=rpc.Write(changes=[model.put_app(1, 2)]))

        flag.touch()
        holder.send(holder.numbered(write=rpc.Write(changes=[model.put_app(1, 1)])))
        started = time.monotonic()
        wait_for(lambda: f"the disk of {store.data} is slow" in store.log(), "a warning during the stall", seconds - 1)
        rival.send(takeover)
        outsider.send(intrusion)
        assert [each.receive().code for each in (holder, rival, outsider)] == [rpc.OK, rpc.HELD, rpc.HELD]
        assert time.monotonic() - started > seconds - 1

        assert holder.call(renew=rpc.Empty()).code == rpc.OK
        assert f"the disk of {store.data} is slow" in store.status()["alarms"][0]


def test_libbobbin_waits_out_a_stalled_sync_and_stays_the_holder(tmp_path):
    flag = tmp_path / "stall"
    with Store(tmp_path, RELEASE) as store:
        shim = {"LD_PRELOAD": SHIM, "SHIM_DATA": store.data, "SHIM_FAULT": f"stall {effort(3, 15)} {flag}"}
        watcher = store.serve("--lease", effort("2", "10"), env=shim).connect()
        with subprocess.Popen([BUILD / "churn", store.data, "0", "20000", "1000"]) as churn:
            wait_for(lambda: watcher.call(status={}).status.holder, "the claim")
            flag.touch()
        assert churn.returncode == 0 and "is slow" in store.status()["alarms"][0]
