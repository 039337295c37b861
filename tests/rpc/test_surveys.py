"""Reports and lists of live apps while the scheduler is not at work."""

import model
import protocol_pb2 as rpc
from cluster import ask, attempt

APPS = 60


def hold(store):
    """The live apps take several pages to read."""
    holder = store.serve().connect()
    holder.claim("rm1")
    assert holder.write(*(model.put_app(1, number, bytes(100_000)) for number in range(1, APPS + 1))).code == rpc.OK
    return holder


def pages(connection, report, between=lambda: None):
    yield (page := ask(connection, **{report: {}}))
    while page.cursor:
        between()
        yield (page := ask(connection, **{report: {"cursor": page.cursor}}))


def numbers(listed):
    return [app.applicationId.id for page in listed for app in page.apps]


def test_writes_go_on_while_the_live_apps_are_read_for_a_report(store):
    holder = hold(store)

    def write():
        assert holder.write(model.put_app(2, 1, live=False)).code == rpc.OK

    listed = list(pages(store.connect(), "list_apps", write))
    assert not listed[0].apps and numbers(listed) == list(range(1, APPS + 1))
    *put_off, queues = pages(store.connect(), "list_queues", write)
    assert put_off and queues.queues[0].apps == APPS


def test_a_report_sees_the_writes_before_it_though_another_has_begun(store):
    holder = hold(store)
    assert ask(holder, list_apps={}).cursor
    assert holder.write(model.put_app(1, 1, live=False)).code == rpc.OK
    assert numbers(pages(holder, "list_apps")) == list(range(2, APPS + 1))


def test_new_reports_and_writes_do_not_put_a_report_off_for_ever(store):
    holder = hold(store)
    cursor = ask(holder, list_queues={}).cursor
    assert cursor and holder.write(model.put_app(2, 1, live=False)).code == rpc.OK
    assert ask(holder, list_queues={}).queues[0].apps == APPS
    assert ask(holder, list_queues={"cursor": cursor}).queues[0].apps == APPS


def test_a_report_that_was_put_off_goes_on_once_the_scheduler_is_at_work(store):
    connection = hold(store)
    cursor = ask(connection, list_queues={}).cursor
    assert connection.exchange(connection.numbered(release=rpc.Empty())).code == rpc.OK
    connection.generation = 0
    store.run("takeover", "--force")
    assert cursor and ask(connection, list_queues={"cursor": cursor}).queues[0].path == "root"


def test_a_report_on_one_app_comes_at_once_and_is_up_to_date(store):
    holder, last = hold(store), {"app": {"cluster_timestamp": 1, "id": APPS}}
    page = ask(holder, list_apps=last)
    assert numbers([page]) == [APPS] and not page.cursor
    assert holder.write(model.put_app(1, APPS, live=False)).code == rpc.OK
    assert attempt(holder, list_apps=last).code == attempt(holder, list_containers=last).code == rpc.NOT_FOUND


def test_a_load_of_the_live_apps_gives_nothing_else(store):
    holder = hold(store)
    assert holder.write(model.put_app(1, 2, live=False), model.put_attempt(1, 3, 1)).code == rpc.OK
    live = [model.app_id(1, number) for number in range(1, APPS + 1) if number != 2]
    loaded = list(holder.pages("load", kind="APP", only_live=True))
    assert len(loaded) > 1 and [record.id for page in loaded for record in page.records] == live
    assert [app["id"] for app in store.json("list", "apps", "--state", "live")] == live
    assert len(store.json("list", "apps", "--state", "live,finished")) == APPS
