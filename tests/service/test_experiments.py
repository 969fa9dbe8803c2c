"""A/B tests, through HTTP and the commands."""

from collections import Counter

import pytest
from typer.testing import CliRunner

from recsieve.cli import app
from recsieve_shared.artifact import Artifact
from recsieve_shared.state import locked
from tests.service.calls import ADMIN_KEY, ids, ok, refused

SCENARIOS = {"home": {}, "pinned": {"pins": [{"item_id": "800"}]}}
USERS = [f"visitor {number}" for number in range(40)]


def begin(service, *arms, **design):
    named = [{"name": name} | arm for name, arm in zip("abc", ({}, *arms), strict=False)]
    return service.admin.post("/v1/experiments", json={"name": "trial", "arms": named} | design)


def running(service):
    return ok(service.admin.get("/v1/experiments"))["running"]


def counts(service):
    return [sum(arm[count] for arm in running(service)["arms"]) for count in ("users", "lists", "taken")]


def click(user, page, **columns):
    return {"user_id": user, "item_id": "5", "request_id": page["request_id"]} | columns


def test_users_keep_their_arms_and_counts_through_a_restart_and_its_models_outlast_pruning(
    start, artifact, second, variant
):
    service, version = start(keep_models=2), Artifact(second).version
    ok(service.push(second, activate=False))
    ok(begin(service, {"model": version}, {"ranker": "deepfm"}))
    ok(service.push(variant(lambda trained: setattr(trained.funnel, "candidates", 50)), activate=False))
    pages = {user: service.recommend(user_id=user) for user in USERS}
    service.send(click(USERS[0], pages[USERS[0]]))

    service, active = start(keep_models=2), Artifact(artifact).version
    assert {(page["arm"], page["model"], page["ranker"]) for page in pages.values()} == {
        ("a", active, "gbdt"),
        ("b", version, "gbdt"),
        ("c", active, "deepfm"),
    }
    assert all(service.recommend(user_id=user)["arm"] == page["arm"] for user, page in pages.items())
    assert {arm["name"]: arm["users"] for arm in running(service)["arms"]} == Counter(p["arm"] for p in pages.values())
    assert counts(service) == [40, 80, 1]

    assert ok(service.admin.post("/v1/experiments/promote", json={"arm": "b"}))["promoted"] == "b"
    page = service.recommend(user_id=USERS[0])
    assert (page["model"], "arm" in page) == (version, False)
    assert not any((service.state / "experiments").glob("*.sqlite"))


def test_a_list_is_taken_once_by_its_own_user_until_they_are_erased(service):
    ok(begin(service, {}))
    assert not any("arm" in service.recommend(**request) for request in ({}, {"user_id": "u", "ranker": "gbdt"}))
    service.recommend(user_id="looked into", explain=True)
    first, second = (service.recommend(user_id="u") for _ in range(2))

    not_taking = [{"event": "impression"}, {"event": "dislike"}, {"user_id": "v"}]
    not_taking += [{"request_id": second["request_id"][:length]} for length in (8, 9, -1)]
    service.send(click("u", first), click("u", first, event="cart"), *(click("u", second, **how) for how in not_taking))
    service.send(click("u", first))
    assert counts(service) == [1, 2, 1]
    assert [arm["rate"]["value"] for arm in running(service)["arms"] if arm["rate"]] == [0.5]

    ok(service.admin.delete("/v1/users/u"))
    assert counts(service) == [0, 0, 0]


def test_the_commands_find_a_planted_gain_and_promote_its_ranker_and_scenario(start, monkeypatch):
    def command(*words):
        result = CliRunner().invoke(app, ["experiments", *words, "--url", service.url])
        return result.output + str(result.exception or "")

    def served(**request):
        page = service.recommend(**request)
        return page["ranker"], ids(page)[0] == "800"

    monkeypatch.setenv("RECSIEVE_ADMIN_KEY", ADMIN_KEY)
    service = start(scenarios=SCENARIOS)
    assert "is no arm" in command("start", "trial", "deepfm")
    flags = ["--scenario", "home", "--events", "Purchase"]
    assert "control, deepfm+pinned" in command("start", "trial", "ranker=deepfm,scenario=pinned", *flags)
    assert "no winner. Too early to tell" in command("promote")
    assert "arm" not in service.recommend(user_id="u")

    pages = {user: service.recommend(user_id=user, scenario="home", n=1) for user in range(300)}
    service.send(
        *(click(u, page, event="view" if page["arm"] == "control" else "purchase") for u, page in pages.items())
    )
    assert "deepfm+pinned beats control" in command("show")
    assert "deepfm+pinned was promoted" in command("promote")

    service = start(scenarios=SCENARIOS)
    assert [served(scenario="home"), served(ranker="gbdt")] == [("deepfm", True), ("gbdt", False)]
    assert "scenario pinned serves requests that name home" in command("show")
    command("reset")
    assert served(scenario="home") == ("gbdt", False)
    assert "no experiment is running" in command("stop")


def test_an_experiment_pauses_while_an_arm_cannot_be_served(start):
    ok(begin(start(scenarios=SCENARIOS), {"scenario": "pinned"}))
    service = start()
    assert not any("arm" in service.recommend(user_id=user) for user in USERS[:8])
    assert "none named 'pinned'" in running(service)["paused"]
    assert "stop it first" in refused(begin(service, {}), 409)
    ok(service.admin.post("/v1/experiments/stop"))
    assert len(ok(service.admin.get("/v1/experiments"))["finished"]) == 1


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({"model": "none"}, "arms.1.model: needs model 'none'"),
        ({"ranker": "lr"}, "it has gbdt, deepfm"),
        ({"scenario": "home"}, "arms.1.scenario"),
        ({"name": "a"}, "the same name"),
        ({"weight": 0}, "arms.1.weight"),
    ],
)
def test_an_arm_that_cannot_be_served_is_refused(reader, arm, cause):
    assert cause in refused(begin(reader, arm), 422)


def test_an_answer_that_is_not_counted_as_served_cannot_be_taken(service):
    ok(begin(service, {}))
    answers = [
        service.recommend(user_id="u", explain=True),
        ok(service.api.post("/v1/recommend", json={"user_id": "u"}, headers={"Recsieve-Rehearsal": "1"})),
        ok(service.api.post("/v1/recall", json={"user_id": "u"})),
        ok(service.api.post("/v1/why-not", json={"user_id": "u", "item_id": "5"})),
    ]
    assert {answer["arm"] for answer in answers} == {service.recommend(user_id="u")["arm"]}
    service.send(*(click("u", answer) for answer in answers))
    assert counts(service) == [1, 1, 0]


def test_a_deleted_ledger_counts_afresh(service):
    ok(begin(service, {}))
    service.send(click("u", service.recommend(user_id="u")))
    assert counts(service) == [1, 1, 1]
    with locked(service.state / "experiments" / "lock"):
        next((service.state / "experiments").glob("*.sqlite")).unlink()
    assert counts(service) == [0, 0, 0]


def test_a_list_from_a_named_version_has_the_promoted_ranker_and_scenario(start, artifact, second):
    service = start(scenarios=SCENARIOS)
    ok(service.push(second, activate=False))
    ok(begin(service, {"ranker": "deepfm", "scenario": "pinned"}))
    ok(service.admin.post("/v1/experiments/promote", json={"arm": "b"}))
    for path in (artifact, second):
        page = ok(service.admin.post(f"/v1/models/{Artifact(path).version}/recommend", json={"user_id": "u"}))
        assert (page["ranker"], ids(page)[0]) == ("deepfm", "800")
