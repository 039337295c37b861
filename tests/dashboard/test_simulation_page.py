"""The page of `bobbin simulate --html`."""

import json

from browser import HOSTILE, readout, rows, visit
from cluster import TWO_QUEUES, configure
from harness import Store
from playwright.sync_api import expect


def job(name, queue, count, seconds, start=0):
    tasks = [{"count": count, "container.duration.ms": seconds * 1000}]
    return {"job.id": name, "job.queue.name": queue, "job.start.ms": start * 1000, "job.tasks": tasks}


def simulate(folder, *jobs, to="page.html", **how):
    store = Store(folder, journal=None)
    options = "--html", folder / to, "--json", *configure(store, {**TWO_QUEUES, "root.b.maximum-capacity": 80})
    return store.run("simulate", "-", *options, stdin=json.dumps([{"num.nodes": 1}, *jobs]).encode(), where=(), **how)


def test_the_page_charts_the_run_and_keeps_names_as_text(page, tmp_path):
    simulate(tmp_path, job(HOSTILE, "a", 3, 600), job("late", "b", 1, 600, start=300), job("lost", HOSTILE, 1, 1))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, (tmp_path / "page.html").as_uri())
    assert len(requests) == 1 and page.locator("main img, main script").count() == 0
    assert readout(page)[1:] == ["root.a4 GiB", "root.b2 GiB", "Capacity10 GiB"]
    assert [row[3:6] for row in rows(page, "queues")[1:]] == [["5 GiB", "10 GiB", "4 GiB"], ["5 GiB", "8 GiB", "2 GiB"]]
    assert rows(page, "waits")[1][:3] == ["root", "tasks", "4"]
    lost, hostile, _ = rows(page, "jobs")
    assert (hostile[0], lost[2]) == (HOSTILE, "Refused") and "</script><!--" in lost[-1]
    page.get_by_role("searchbox").fill("late")
    expect(page.locator("[data-key=jobs] tbody tr")).to_have_count(1)


def test_a_long_run_has_few_steps_which_add_up_to_its_use(tmp_path):
    simulate(tmp_path, job("short", "a", 2, 7, start=50), job("long", "b", 3, 2_000_000, start=999))
    figures = json.loads((tmp_path / "page.html").read_text().split('id="figures">')[1].split("</script>")[0])
    length = figures["cluster"]["end_ms"] - figures["cluster"]["start_ms"]
    for queue in figures["queues"][1:]:
        means, step = queue["series"]["memory-mb"], queue["step_ms"]
        area = sum(mean * min(step, length - index * step) for index, mean in enumerate(means))
        assert 256 < len(means) <= 512 and abs(area - 1000 * queue["use"]["memory-mb"]["resource_seconds"]) < step / 50


def test_a_run_in_which_nothing_started_has_a_page_too(page, tmp_path):
    simulate(tmp_path, job("lost", "absent", 1, 1))
    visit(page, (tmp_path / "page.html").as_uri())
    expect(page.locator("main")).to_contain_text("No container held any")


def test_a_page_that_cannot_be_written_fails_and_names_the_cause(tmp_path):
    result = simulate(tmp_path, job("one", "a", 1, 1), to="absent/page.html", status=1)
    assert b"absent/page.html: No such file or directory" in result.stderr
