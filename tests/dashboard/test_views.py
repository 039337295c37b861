"""Each view in Chromium, of a cluster whose users all call things by HTML and script."""

import re

import model
import protocol_pb2 as rpc
import pytest
from browser import HOSTILE, readout, rows, visit, watched_page
from cluster import (
    PREEMPTING,
    PREEMPTION,
    TWO_QUEUES,
    WITH_PLAN,
    Master,
    Node,
    app_text,
    ask,
    configure,
    reservation,
    submission,
)
from harness import RELEASE, Store, app, wait_for
from members import Members
from playwright.sync_api import expect
from web import HTTP, Web

from records import apps_pb2, attempts_pb2, reservations_pb2

HOUR, NEW_YEAR = 3_600_000, 4_102_444_800_000  # Of 2100.


def show(page, store, place):
    visit(page, f"{Web(store).url}#{place}")
    assert page.locator("main img, main script").count() == 0
    return page.locator("main")


def facts(page):
    return dict(zip(*(page.locator(f".facts {tag}").all_text_contents() for tag in ("dt", "dd")), strict=True))


def start_master(connection, queue, wanted):
    name = ask(connection, new_app={}).app_id
    context = submission(name, queue=queue, unmanaged_am=True, application_name=HOSTILE.encode())
    ask(connection, submit={**context, "user": HOSTILE.encode()})
    master = Master({"application_id": name, "attemptId": 1}).register(connection)
    master.allocate(connection, wanted)
    return master


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory):
    """Queue a fills a node of 8 GiB, of which it is guaranteed half. The plan of b wants 2 GiB back."""
    with Store(tmp_path_factory.mktemp("scheduled")) as store:
        limits = {
            "root.b.average-capacity": 100,
            "root.b.instantaneous-max-capacity": 100,
            "root.b.maximum-capacity": 75,
        }
        settings = {**PREEMPTING, **WITH_PLAN, **limits, f"{PREEMPTION}max_wait_before_kill": 600_000}
        connection = store.serve(*HTTP, *configure(store, settings)).connect()
        node = Node(HOSTILE).register(connection)
        borrower = start_master(connection, b"a", 8)
        for _ in range(8):
            node.heartbeat(connection)
        for container in borrower.allocate(connection, 0):
            node.start(container)
        node.heartbeat(connection)
        start_master(connection, b"b", 2)
        daily = {"recurrence_expression": b"%d" % (24 * HOUR), "reservation_name": b"daily"}
        later = {"arrival": NEW_YEAR + 24 * HOUR, "deadline": NEW_YEAR + 25 * HOUR}
        for fields in (daily, {"containers": 2, "reservation_name": HOSTILE.encode(), **later}):
            ask(connection, submit_reservation=reservation(connection, **fields))
        wait_for(lambda: b"CONTAINER" in store.run("preemption", status=None).stdout, "a round with victims")
        store.borrower = app_text(borrower.id["application_id"])
        yield store


def stored_app(number, name, **fields):
    context = {"application_id": {"cluster_timestamp": 1, "id": number}, "application_name": name, "queue": name}
    return model.put(
        model.app_id(1, number), apps_pb2.ApplicationStateData(application_submission_context=context, **fields)
    )


def stored_attempt(number, tracking_url):
    name = {"application_id": {"cluster_timestamp": 1, "id": number}, "attemptId": 1}
    master = {"id": {"app_attempt_id": name, "id": 1}, "nodeId": {"host": HOSTILE.encode(), "port": 1}}
    record = attempts_pb2.ApplicationAttemptStateData(
        attemptId=name,
        master_container=master,
        diagnostics=HOSTILE.encode(),
        final_tracking_url=tracking_url,
        app_attempt_state="RMATTEMPT_FAILED",
        am_container_exit_status=137,
    )
    return model.put(f"appattempt_1_{number:04}_000001", record)


def stored_reservation(number, start=None, length=HOUR):
    """Each holds 1 GiB, by default in an hour of its own."""
    start = start or NEW_YEAR + number * HOUR
    span = {"start_time": start, "end_time": start + length}
    held = [{**span, "resource": {"memory": 1024, "virtual_cores": 1}}]
    record = reservations_pb2.ReservationAllocationState(user=b"ann", allocation_requests=held, **span)
    return model.put(f"reservation_1_{number:04}", record, "plan")


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    """By a client. Its two oldest apps failed, and lie more than one stretch of a search down."""
    with Store(tmp_path_factory.mktemp("held"), RELEASE, journal="8M") as store:
        holder, text = store.serve(*HTTP).connect(), HOSTILE.encode()
        holder.claim(HOSTILE)
        failed = {"user": text, "diagnostics": text, "application_state": "RMAPP_FAILED"}
        changes = [stored_app(1, text, **failed), stored_attempt(1, b"javascript://%0aalert(3)")]
        changes += [stored_app(2, "Größe".encode(), **failed), stored_attempt(2, b"https://history.example.org/2")]
        changes += [stored_app(number, b"job %d" % (number % 100)) for number in range(3, 6001)]
        assert holder.write(*changes, *map(stored_reservation, range(1000))).code == rpc.OK
        yield store


def test_health_shows_the_holder_and_the_counts(page, held):
    show(page, held, "")
    assert (facts(page)["Name"], facts(page)["Kind"]) == (HOSTILE, "A client, such as a ResourceManager")
    assert page.locator(".figure").all_text_contents() == ["5,998", "2", "1,000", "0"]
    expect(page.locator("header .badge")).to_have_text("Healthy")


def test_queues_show_use_against_guarantee_and_maximum(page, scheduled):
    show(page, scheduled, "queues")
    assert [row[:1] + row[2:6] for row in rows(page, "queues")[1:3]] == [
        ["a", "8 GiB", "4 GiB", "8 GiB", "0"],
        ["b", "0", "4 GiB", "6 GiB", "2 GiB"],
    ]
    widths = page.locator("[data-key='root.a'] rect").evaluate_all("all => all.map(one => one.getAttribute('width'))")
    assert widths == ["100%", "100%", "50%"]
    page.get_by_label("Resource").select_option("vcores")
    page.get_by_role("searchbox").fill("ROOT.A")
    assert [(row[0], row[2]) for row in rows(page, "queues")] == [("root.a", "8")]


def test_nodes_show_their_use(page, scheduled):
    main = show(page, scheduled, "nodes")
    assert rows(page, "nodes") == [[f"{HOSTILE}:1", "Running", "/default-rack", "8", "8 GiB of 8 GiB", "8 of 8"]]
    page.get_by_label("State").select_option("LOST")
    expect(main).to_contain_text("Nothing matches")


def test_preemption_shows_the_victims_and_leads_to_their_app(page, scheduled):
    show(page, scheduled, "preemption")
    assert [row[1:5] for row in rows(page, "victims")] == [["root.a", HOSTILE, "1 GiB", "Warned"]] * 2
    assert rows(page, "queues")[1][-2:] == ["6 GiB", "2 GiB"]
    page.locator("[data-key=victims] td a").first.press("Enter")
    expect(page.locator("h1")).to_have_text(scheduled.borrower)
    assert (facts(page)["Name"], facts(page)["Holds"]) == (HOSTILE, "8 GiB and 8 vcores in 8 containers")


def test_a_plan_stacks_its_reservations_and_repeats_those_that_recur(page, scheduled):
    show(page, scheduled, "reservations")
    assert readout(page) == ["Peak at 2100-01-02 00:00:003 GiB", f"{HOSTILE}2 GiB", "daily1 GiB", "Capacity4 GiB"]
    page.locator("figure").press("Home")
    assert readout(page)[:3] == ["At 2100-01-01 00:00:001 GiB", f"{HOSTILE}0", "daily1 GiB"]
    page.locator("figure").press("Shift+ArrowRight")
    assert readout(page)[0] == "At 2100-01-01 02:00:000"
    page.get_by_label("Span").select_option("7 days")
    expect(page.locator("main")).to_contain_text("None of this resource is reserved")


def test_reservations_that_follow_each_other_never_seem_to_overlap(page, held):
    main = show(page, held, "reservations")
    assert readout(page)[1:] == ["ann1 GiB"]
    page.get_by_label("Colour by").select_option("name")
    assert readout(page)[0].endswith("001 GiB") and readout(page)[-1].startswith("992 others")
    expect(main).to_contain_text("Only the ResourceManager knows the plan's capacity")
    page.get_by_role("link", name="Window opens").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager span")).to_have_text("51 to 100 of 1,000")
    assert [row[0] for row in rows(page, "reservations")] == [f"reservation_1_{n:04}" for n in range(50, 100)]


def test_a_reservation_of_a_second_is_drawn_in_a_span_of_days(page, store):
    holder = store.serve(*HTTP).connect()
    brief = stored_reservation(50, start=NEW_YEAR + 50 * HOUR + 1234, length=1000)
    other = stored_reservation(51, start=NEW_YEAR + 50 * HOUR)
    assert holder.write(stored_reservation(0), brief, other, stored_reservation(100)).code == rpc.OK
    show(page, store, "reservations")
    assert readout(page)[0].endswith("2 GiB")


def test_apps_are_searched_filtered_and_paged(page, held):
    def expect_apps(numbers):
        expect(page.locator("tbody .id")).to_have_text([model.app_id(1, number) for number in numbers])

    show(page, held, "apps")
    expect_apps(range(6000, 5950, -1))
    page.get_by_role("link", name="Older").click()
    expect_apps(range(5950, 5900, -1))
    page.get_by_role("searchbox").fill(" GRÖSSE  application ")
    expect_apps([2])
    page.get_by_role("searchbox").fill("")
    page.get_by_label("State").select_option("failed")
    expect_apps([2, 1])
    assert rows(page, "apps")[1][1:4] == [HOSTILE] * 3
    page.get_by_role("searchbox").fill("job")
    expect(page.locator("main")).to_contain_text("No app matches")


def test_one_request_searches_only_a_stretch_and_the_next_goes_on_from_there(held):
    web = Web(held)
    first = web.json("/api/apps?search=job")
    rest = web.json("/api/apps?search=job&cursor={cursor}&after={after}".format(**first["next"]))
    assert (first["read"], rest["read"], "next" in rest) == (5000, 1000, False)
    assert [one["id"] for one in first["apps"] + rest["apps"]] == [model.app_id(1, n) for n in range(6000, 2, -1)]
    for query in ("cursor=zz", "cursor=0", f"cursor={'00' * 999}", "after=x", "states=x", "limit=0"):
        assert web.get(f"/api/apps?{query}").status == 400, query
    assert web.json("/api/apps?search=%ff%00")["apps"] == []


def test_an_apps_html_and_script_stay_text(page, held):
    main = show(page, held, "apps/application_1_0001")
    assert [facts(page)[name] for name in ("Name", "User", "Queue")] == [HOSTILE] * 3
    assert page.locator("pre").all_text_contents() == [HOSTILE] * 2
    assert rows(page, "attempts") == [["1", "Failed", "", "", f"{HOSTILE}:1", "Logs", "137", HOSTILE]]
    assert facts(page)["Tracking"].startswith("javascript:") and page.locator(".facts a").count() == 0
    show(page, held, "apps/application_1_0002")
    expect(page.locator(".facts a")).to_have_attribute("href", "https://history.example.org/2")
    show(page, held, "apps/application_9_0009")
    expect(main).to_contain_text("There is no such app")


def test_the_schedulers_views_say_when_a_resource_manager_schedules(page, held):
    for view in ("queues", "nodes", "preemption"):
        expect(show(page, held, view)).to_contain_text(f"{HOSTILE} holds the store")
        assert Web(held).json(f"/api/{view}") == {"absent": "the scheduler is not at work", "rows": []}


def test_each_empty_view_says_what_would_fill_it(page, store):
    store.serve(*HTTP, *configure(store, TWO_QUEUES))
    idle = {"health": "Nobody holds", "queues": "has not started", "apps": "No apps", "reservations": "No reservations"}
    for view, advice in idle.items():
        expect(show(page, store, view)).to_contain_text(advice)
    store.run("takeover")
    for view, advice in {"nodes": "No node has registered", "preemption": "monitor.enable"}.items():
        expect(show(page, store, view)).to_contain_text(advice)


def test_a_refresh_keeps_focus_and_selection_and_outlasts_the_server(page, store):
    def let_time_pass_until(selector):
        wait_for(lambda: page.clock.fast_forward(600_000) or page.locator(selector).count(), selector)

    store.put("app", app(1))
    page.clock.install()
    show(page, store.serve(*HTTP), "apps?search=ann")
    link = page.get_by_role("link", name="application_1_0001")
    link.focus()
    store.put("app", app(2))
    let_time_pass_until("[data-key=application_1_0002]")
    expect(link).to_be_focused()

    link.select_text()
    store.stop()
    page.clock.fast_forward(600_000)
    assert page.evaluate("String(getSelection())") == "application_1_0001"
    page.evaluate("getSelection().empty()")
    let_time_pass_until(".notice")
    expect(page.get_by_role("alert")).to_contain_text("This is the last answer")
    assert len(rows(page, "apps")) == 2
    page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if "ERR_CONNECTION" not in error]


def test_over_https_a_readers_secret_is_the_password(browser, store):
    login = {"username": "anyone", "password": store.secret("reader").decode()}
    store.put("app", app(1))
    store.serve("--http", "https://127.0.0.1:0")
    with watched_page(browser, http_credentials=login, ignore_https_errors=True) as page:
        visit(page, f"{store.urls['https']}#apps")
        assert rows(page, "apps")[0][0] == "application_1_0001"


def test_no_view_is_wider_than_a_narrow_window(page, scheduled):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("health", "queues", "nodes", "apps", f"apps/{scheduled.borrower}", "reservations", "preemption"):
        show(page, scheduled, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_a_follower_says_who_leads_and_the_leader_shows_a_lost_member(page, tmp_path):
    with Members(tmp_path, options=HTTP) as members:
        leader, follower = members.settle(), members.followers()[0]
        assert [Web(member).get("/cluster").status for member in (leader, follower)] == [200, 503]
        for view in ("health", "apps"):
            expect(show(page, follower, view)).to_contain_text(f"The leader is {leader.name}")
        page.goto("about:blank")
        follower.kill()
        wait_for(lambda: Web(leader).json("/api/health")["alarms"], "the alarm")
        visit(page, f"{Web(leader).url}/cluster")
        expect(page.locator(".notice")).to_have_text(re.compile(f"The member {follower.name}"))
        assert [follower.name, "Follower", "Unreachable"] in [row[:3] for row in rows(page, "members")]
        page.goto("about:blank")
