import json
from collections import Counter

import polars as pl
import pytest

from recsieve.loadtest.plan import Plan
from recsieve.loadtest.traffic import Mix, Traffic
from recsieve_shared.errors import InputError
from tests.service.calls import ADMIN_KEY, API_KEY, ok
from tests.service.processes import ENVIRONMENT, Server, wait_for

NO_KEYS = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("RECSIEVE_")}


@pytest.fixture(scope="module")
def server(artifact, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("loaded") / "state", artifact) as server:
        yield server


def events_stored(server):
    lines = server.api.get("/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("recsieve_events_total"))


def bodies(traffic, count):
    return [json.loads(request.wire.split(b"\r\n\r\n")[1]) for request in traffic.requests(count)]


def test_a_plain_run_times_every_stage_and_writes_nothing(server, loadtest, tmp_path):
    (tmp_path / "recsieve-state").mkdir()
    (tmp_path / "recsieve-state" / "admin.key").write_text(ADMIN_KEY)
    before = events_stored(server)
    done = loadtest(server.url, "--rate 40 --duration 1.5 --budget p99=5s --budget rank:p50=5s", environment=NO_KEYS)
    (run,) = done.figures["runs"]
    assert (done.returncode, done.figures["notes"], events_stored(server)) == (0, [], before)
    assert {run["times"][part]["count"] for part in ("overall", "store", "recall", "features", "rank")} == {60}
    assert run["times"]["rank"]["p50"] < run["times"]["server"]["p50"] < run["times"]["overall"]["p50"]
    assert "p50" in done.stderr
    assert "Passed" in done.stdout


def test_a_run_leaves_no_mark_on_an_experiment(server, loadtest):
    def users():
        return sum(arm["users"] for arm in ok(server.admin.get("/v1/experiments"))["running"]["arms"])

    ok(server.admin.post("/v1/experiments", json={"name": "test", "arms": [{"name": "a"}, {"name": "b"}]}))
    loadtest(server.url, "--rate 100 --duration 0.3")
    server.recommend(user_id="a real visitor")
    assert wait_for(users) == 1
    ok(server.admin.post("/v1/experiments/stop"))


def test_writes_and_filters_work_with_the_api_key_alone(server, loadtest):
    before, flags = events_stored(server), "--rate 100 --duration 0.5 --writes 0.3 --filters 0.5 --budget writes:max=5s"
    done = loadtest(server.url, flags, environment=NO_KEYS | {"RECSIEVE_API_KEY": API_KEY})
    assert done.returncode == 0
    assert events_stored(server) - before == done.figures["runs"][0]["times"]["writes"]["count"] > 0
    assert "made up" in done.stdout


def test_traffic_has_real_users_heavy_tailed_and_the_shares_asked_for(server, shop):
    sent = bodies(Traffic.scout(server.url, API_KEY, ADMIN_KEY, Mix(0.2, 0.3, 0, [{"n": 5}, {}])), 5000)
    users = Counter(body["user_id"] for body in sent if "user_id" in body)
    assert users.keys() <= set(pl.read_parquet(shop / "events.parquet")["user_id"].cast(pl.String))
    assert sum(count for _, count in users.most_common(len(users) // 10)) > 0.25 * users.total()
    shares = [sum(field in body for body in sent) / len(sent) for field in ("user_id", "filter", "n")]
    assert shares == pytest.approx([0.8, 0.3, 0.5], abs=0.03)


def test_no_event_is_sent_in_a_real_users_name(server):
    sent = bodies(Traffic.scout(server.url, API_KEY, ADMIN_KEY, Mix(writes=1)), 100)
    assert all(body["events"][0]["user_id"].startswith("loadtest-") for body in sent)


def test_another_services_admin_key_gives_way_to_the_api_key(server):
    assert Traffic.scout(server.url, API_KEY, "another", Mix()).target.key == API_KEY


def test_a_missed_budget_exits_1(mock, loadtest):
    done = loadtest(mock().url, "--rate 50 --duration 0.2 --budget recall:p99=1ms --budget rank:p50=1ms")
    verdicts = [(one["measured"], one["kept"]) for one in done.figures["runs"][0]["budgets"]]
    assert (done.returncode, verdicts) == (1, [(0.25, True), (2, False)])


def test_a_failed_request_exits_1_and_the_report_shows_its_cause_as_text(mock, loadtest, tmp_path):
    done = loadtest(mock(at={3: "refuse"}).url, "--rate 200 --duration 0.3 --budget p99=5s -o report.html")
    page = (tmp_path / "report.html").read_text()
    assert done.returncode == 1
    assert page.count("<svg") == 3
    assert "503: &lt;script&gt;overloaded" in page
    assert ADMIN_KEY not in page + json.dumps(done.figures)


def test_the_search_stays_under_what_the_service_can_do(mock, loadtest, tmp_path):
    done = loadtest(mock(work=0.1).url, "--search --rate 8 --duration 0.5 --budget max=550ms -o report.html")
    assert done.returncode == 0
    assert 2 <= done.figures["highest_rate"] < 20  # the tenth request of a run would be answered too late
    assert "Delay against rate" in (tmp_path / "report.html").read_text()


def test_a_misspelt_stage_is_refused_before_the_run(mock, loadtest):
    done = loadtest(mock().url, "--budget rnak:p99=1ms")
    assert (done.returncode, done.figures) == (1, None)
    assert "only overall, recall, rank" in done.stderr


def test_what_the_service_would_refuse_is_refused_before_the_run(server, mock):
    with pytest.raises(InputError, match="401"):
        Traffic.scout(server.url, "wrong", None, Mix())
    with pytest.raises(InputError, match="no ranker 'lr'"):
        Traffic.scout(server.url, API_KEY, None, Mix(bodies=[{"ranker": "lr"}]))
    with pytest.raises(InputError, match="no tags"):
        Traffic.scout(mock().url, API_KEY, None, Mix(filters=0.5))


@pytest.mark.parametrize(("rate", "duration"), [(0, 1), (1, -1), (float("nan"), 1), (1e6, 1e6)])
def test_an_impossible_run_is_refused(rate, duration):
    with pytest.raises(InputError, match=r"--rate|--duration"):
        Plan(rate, duration)
