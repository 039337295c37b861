"""The metrics and the alert rules, judged by Prometheus's own promtool."""

import json
import re
import subprocess

import model
import protocol_pb2 as rpc
from cluster import TWO_QUEUES, WITH_PLAN, Master, Node, ask, configure, reservation, submit
from harness import BUILD, ROOT
from members import Members
from web import HTTP, Web

RULES = ROOT / "packaging/alerts.yml"
DOMINANT = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"

# For each alert, series that raise it within 15 minutes and series that do not. A sample comes each minute.
ALERTS = {
    "Down": ({'up{job="bobbin"}': "0x15"}, {'up{job="bobbin"}': "1x15", 'up{job="other"}': "0x15"}),
    "Alarm": ({"bobbin_alarms": "1x15"}, {"bobbin_alarms": "0x14 1"}),
    "RecordsSetAside": ({"bobbin_records_set_aside": "0x14 1"}, {"bobbin_records_set_aside": "0x15"}),
    "QuotaNear": tuple({"bobbin_record_bytes": f"{used}x15", "bobbin_quota_bytes": "100x15"} for used in (81, 79)),
    "RefusesWrites": tuple({'bobbin_replies_total{code="FULL"}': values} for values in ("0x14 1", "7x15")),
    "SlowFlushes": tuple(
        {
            f'bobbin_flush_duration_seconds_bucket{{le="{bound}"}}': f"0+{step}x15"
            for bound, step in (("0.131072", quick), ("1.048576", 100), ("+Inf", 100))
        }
        for quick in (90, 100)
    ),
    "NoLiveHolder": tuple({"bobbin_holder_live": "0x15", "bobbin_live_apps": f"{apps}x15"} for apps in (1, 0)),
    "HolderFlaps": ({"bobbin_claims_total": "0+1x15"}, {"bobbin_claims_total": "5x7 6x7"}),
    "NodesUnhealthy": tuple(
        {'bobbin_nodes{state="UNHEALTHY"}': f"{sick}x15", 'bobbin_nodes{state="RUNNING"}': "80x15"} for sick in (21, 19)
    ),
    "NoLeader": ({"bobbin_cluster_has_leader": "0x15"}, {"bobbin_cluster_has_leader": "1x15"}),
    "MemberUnfit": ({"bobbin_member_fit": "0x15"}, {"bobbin_member_fit": "1x13 0 0"}),
    "MemberLags": ({"bobbin_member_lag_entries": "20000x15"}, {"bobbin_member_lag_entries": "50x15"}),
}


def promtool(*arguments, stdin=b""):
    result = subprocess.run([BUILD / "promtool", *arguments], input=stdin, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_the_figures_follow_what_happens(store):
    holder, web = store.serve(*HTTP).connect(), Web(store)
    holder.claim('rm "1" \\ é')
    for number in range(3):
        assert holder.write(model.put_app(1, number), model.put_attempt(1, number, 1)).code == rpc.OK
    assert holder.call(get={"id": b"epoch"}).code == rpc.NOT_FOUND
    metrics = web.metrics()
    expected = {
        'bobbin_request_duration_seconds_count{call="write"}': 3,
        'bobbin_request_duration_seconds_bucket{le="+Inf",call="write"}': 3,
        'bobbin_replies_total{code="OK"}': 5,
        'bobbin_replies_total{code="NOT_FOUND"}': 1,
        "bobbin_flush_duration_seconds_count": 5,
        'bobbin_flush_changes_bucket{le="1"}': 2,
        'bobbin_flush_changes_bucket{le="2"}': 5,
        "bobbin_flush_changes_sum": 6,
        'bobbin_records{kind="attempt"}': 3,
        "bobbin_live_apps": 3,
        "bobbin_quota_bytes": 16 << 30,
        'bobbin_holder_info{holder="rm \\"1\\" \\\\ é"}': 1,
        "bobbin_holder_live": 1,
        "bobbin_claims_total": 1,
    }
    assert {name: metrics.get(name) for name in expected} == expected
    assert 0 < metrics["bobbin_lease_remaining_seconds"] <= 10
    assert 0 < metrics["bobbin_flush_duration_seconds_sum"] < 60
    promtool("check", "metrics", stdin=web.get("/metrics").body)


def test_the_schedulers_figures_follow_what_happens(store):
    settings = {**WITH_PLAN, "yarn.resource-types": "disks", "resource-calculator": DOMINANT}
    connection, web = store.serve(*HTTP, *configure(store, settings)).connect(), Web(store)
    node = Node("n1", custom=[{"key": b"disks", "value": 4}]).register(connection)
    submit(connection, queue=b"a")
    Master(node.heartbeat(connection)[0].container.id.app_attempt_id).register(connection).allocate(connection, 2)
    ask(connection, kill={"app": submit(connection, queue=b"a")})
    ask(connection, submit_reservation=reservation(connection))
    ask(connection, unregister_node=Node("n2").register(connection).id)
    metrics, in_a = web.metrics(), 'queue="root.a",partition="",figure'
    expected = {
        'bobbin_nodes{state="RUNNING"}': 1,
        'bobbin_nodes{state="SHUTDOWN"}': 1,
        "bobbin_apps_running": 1,
        "bobbin_apps_pending": 0,
        "bobbin_apps_submitted_total": 2,
        'bobbin_apps_ended_total{state="KILLED"}': 1,
        "bobbin_containers_allocated_total": 1,
        f'bobbin_queue_memory_bytes{{{in_a}="guaranteed"}}': 4 << 30,
        f'bobbin_queue_memory_bytes{{{in_a}="used"}}': 1 << 30,
        f'bobbin_queue_vcores{{{in_a}="maximum"}}': 8,
        f'bobbin_queue_custom_resources{{{in_a}="guaranteed",resource="disks"}}': 2,
        f'bobbin_queue_containers{{{in_a}="pending"}}': 2,
        'bobbin_queue_apps{queue="root"}': 1,
        'bobbin_queue_reservations{queue="root.b"}': 1,
    }
    assert {name: metrics.get(name) for name in expected} == expected
    promtool("check", "metrics", stdin=web.get("/metrics").body)


def test_the_rules_and_the_manual_name_the_metrics_that_there_are(tmp_path):
    with Members(tmp_path, count=1, options=HTTP) as members:
        leader = members[0]
        leader.stop()
        members.serve(leader, *configure(leader, TWO_QUEUES))
        connection = members.leader().connect()
        Node("n1").register(connection)
        submit(connection, queue=b"a")
        text = Web(leader).get("/metrics").body
    promtool("check", "metrics", stdin=text)
    served = set(re.findall(r"# TYPE bobbin_(\w+)", text.decode()))
    assert set(re.findall(r"bobbin_(\w+?)(?:_bucket)?\b", RULES.read_text())) <= served
    rows = re.findall(r"^\| (`[a-z].*?) \|", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)", " ".join(rows))) == served


def test_each_alert_fires_when_it_should(tmp_path):
    def case(name, series, fires):
        query = f'count(ALERTS{{alertname="Bobbin{name}", alertstate="firing"}})'
        expected = [{"labels": "{}", "value": 1}] if fires else []
        return {
            "interval": "1m",
            "input_series": [{"series": key, "values": values} for key, values in series.items()],
            "promql_expr_test": [{"expr": query, "eval_time": "15m", "exp_samples": expected}],
        }

    assert set(re.findall(r"alert: Bobbin(\w+)", RULES.read_text())) == ALERTS.keys()
    cases = [case(name, series, series is pair[0]) for name, pair in ALERTS.items() for series in pair]
    (tmp_path / "cases.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": cases}))
    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", tmp_path / "cases.yml")
