import pytest

from recsieve_shared import limits
from recsieve_shared.errors import InputError
from recsieve_shared.settings import load_settings


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "recsieve.toml"
    config.write_text('port = 1\nhost = "a"\n[recall]\ncandidates = 5\nroutes = ["tags"]', encoding="utf-8-sig")
    monkeypatch.setenv("RECSIEVE_PORT", "2")
    monkeypatch.setenv("RECSIEVE_RECALL__CANDIDATES", "6")
    settings = load_settings(config, port=3, host=None)
    assert (settings.port, settings.host, settings.recall.candidates, settings.recall.routes) == (3, "a", 6, ["tags"])
    assert load_settings(config).port == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[recall]\ncandidate = 5", "recall.candidate: Extra inputs"),
        ("[events]\nweights = { view = -1 }", "events.weights.view: .* greater than or equal to 0"),
        ("[recall]\ncandidates =", "can't be read as TOML"),
        ("a = " + "[" * 5000, "can't be read as TOML"),
        ("#" * (limits.SETTINGS_BYTES + 1), "is larger than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "recsieve.toml").write_text(text)
    with pytest.raises(InputError, match=f"recsieve.toml: {cause}"):
        load_settings(tmp_path / "recsieve.toml")
