"""Every image that a power cut could leave opens, verifies, and holds each acknowledged batch whole."""

import itertools

from effort import effort, on_all_cores
from images import BrokenPromise, check_images, moments
from scenario import JOURNAL_BYTES, Scenario, random_life, site_of, whole_life


def cut_a_random_life(folder, seed):
    scenario = Scenario(folder, seed, writers=3 if seed % 4 else 1, keeps_history=seed % 3 == 0)
    return check_images(folder / "image", random_life(scenario), draws=effort(1, 4))


def test_no_power_cut_loses_an_acknowledged_batch(report):
    images, seeds = 0, itertools.count(1)
    while images < effort(500, 100_000):
        images += sum(on_all_cores(cut_a_random_life, itertools.islice(seeds, effort(2, 20))))
    report(f"power cuts: {images} images from {next(seeds) - 1} random lives")


def test_no_power_cut_parts_a_removal_from_its_summary(tmp_path):
    scenario = Scenario(tmp_path, seed=1, keeps_history=True)
    scenario.init()
    scenario.serve(27, compacting=True)
    scenario.serve(12, kill_at=25)
    scenario.serve(12)
    assert len(set(scenario.writers[0].summaries)) > 3
    check_images(tmp_path / "image", scenario, draws=effort(0.1, 20))


def life_with_every_sync(folder):
    scenario = whole_life(Scenario(folder, seed=1))
    scenario.serve(1, reserve="1M")
    scenario.copy_in()
    scenario.serve(2, reserve="1M")  # The same, so that no commit or growth syncs the file in passing.
    return scenario


def test_the_trace_is_complete_and_covers_kills_recycling_refusals_and_large_records(tmp_path):
    scenario = life_with_every_sync(tmp_path)
    *_, (_, disk, _) = moments(scenario.events)
    assert disk.cached() == {path.name: path.read_bytes() for path in scenario.store.data.iterdir()}
    assert max(len(value) for records in scenario.writers[0].history for value in records.values()) > JOURNAL_BYTES
    first_frames = [event for event in scenario.events if event[:3] == ("write", "journal", 4096) and any(event.data)]
    assert len(first_frames) > 5 and scenario.writers[0].refusals > 0
    assert scenario.compactions > 0
    assert any(event.operation == "killed" for event in scenario.events)


def catch_missing_sync(folder, site):
    try:
        check_images(folder / "image", life_with_every_sync(folder), draws=60, without_site=site)
    except BrokenPromise as broken:
        return str(broken)


def test_leaving_out_any_one_sync_is_caught(tmp_path, report):
    events = life_with_every_sync(tmp_path).events
    sites = sorted({site_of(event.operation, event.stack) for event in events if event.operation.startswith("sync")})
    # Nothing relies on this one: a certificate leaves the server only after its grant has synced the same directory.
    sites = [site for site in sites if not ("load_authority" in site and "file_sync_directory" in site)]
    assert len(sites) > 10
    sites = sites[:: effort(3, 1)]
    complaints = dict(zip(sites, on_all_cores(catch_missing_sync, sites), strict=True))
    assert [site for site in sites if not complaints[site]] == []
    report(f"power cuts: leaving out a sync is caught at each of {len(sites)} sites")
