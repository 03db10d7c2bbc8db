from dataclasses import replace

import pytest

from seatrial.engine import InputError, Setting
from seatrial.engine.frontend.settings import load_settings, user_file

KNOWN = [Setting("demo.checkout", "", kind="path"), Setting("demo.loud", "", kind="flag")]
CLEAN = 'target = "lab"\nallow_blocked = ["é"]\n\n[targets]\nlab = "rehearsal"\n'


@pytest.fixture
def project(engine, user, monkeypatch):
    monkeypatch.chdir(user.folder)
    return user.folder / "seatrial.toml"


def test_each_source_overrides_the_one_before(project, monkeypatch):
    user_file().parent.mkdir(parents=True)
    user_file().write_text('target = "user"\ndemo.checkout = "src"\n')
    assert load_settings(KNOWN).values["target"] == "user"
    project.write_text('target = "project"\n')
    assert load_settings(KNOWN).values["target"] == "project"
    monkeypatch.setenv("SEATRIAL_TARGET", "variable")
    assert load_settings(KNOWN).values["target"] == "variable"
    values = load_settings(KNOWN, ["target=flag", "demo.loud=Yes", "pass_env=A, B"]).values
    assert values["target"] == "flag"
    assert values["demo.loud"] is True
    assert values["pass_env"] == ("A", "B")
    assert values["demo.checkout"] == str(user_file().with_name("src")), "relative to its file"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("allow_blocked", "Allow-Blocked").replace("[targets]", "[TARGETS]").encode(),
        CLEAN.replace('"lab"', '"Lab"').replace(" = ", "\t=\t").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(project, saved):
    project.write_text(CLEAN, encoding="utf-8")
    clean = load_settings([])
    project.write_bytes(saved)
    assert replace(load_settings([]), sources={}) == replace(clean, sources={})  # lines may move
    assert clean.targets == {"lab": "rehearsal"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\ntraget = "x"', "seatrial.toml:2: there is no setting traget. Did you mean target"),
        ("[demo]\n# chekout\nchekout = 'x'", "seatrial.toml:3: there is no setting demo.chekout"),
        (
            "[deadlines]\nruntime = -1",
            "seatrial.toml:2: deadlines.runtime must be a number above 0",
        ),
        ("allow_blocked = [1]", "must be a list of texts"),
        ("require_tier = 'gold'", "must be live or"),
        ("target = 'a'\nTarget = 'b'", "seatrial.toml:2: target is set twice"),
        ("\ntarget = ", "seatrial.toml:2: this is not TOML"),
        ("out = 'a'\nout = 'b'\n", "seatrial.toml:2: this is not TOML: Cannot overwrite"),
        ("[demo]\nloud = no\n", "seatrial.toml:2: this is not TOML: Invalid value. Put text in"),
        ("[demo]\ncheckout = 3.10\n", "seatrial.toml:2: demo.checkout must be text in quotes"),
        ('out = "C:\\Users"\n', "seatrial.toml:1: this is not TOML: Invalid hex value. Write a"),
        ("schema_version = 2", "Upgrade seatrial"),
        pytest.param("#\n" * 40_000, "seatrial.toml:32769: the file is too large", id="large"),
        pytest.param("\n" + "a." * 30_000 + "a = 1", "toml:2: this is nested too", id="dotted"),
        pytest.param("\na = " + "[" * 30_000, "toml:2: this is nested too", id="brackets"),
        pytest.param(
            "".join(f"targets.t{n} = 'local'\n" for n in range(501)),
            "seatrial.toml:501: a file can hold at most 500 settings",
            id="many",
        ),
        ("[secrets]\nKEY = 'nvapi-hunter2'", "seatrial.toml:2: secrets.KEY must name the variable"),
    ],
)
def test_a_mistake_is_named_with_its_place(project, text, words):
    project.write_text(text)
    with pytest.raises(InputError) as refusal:
        load_settings(KNOWN)
    assert words in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_the_settings_of_a_pack_that_is_not_loaded_only_warn(project):
    project.write_text("[hosts.hermes]\ncommand = 'x'\n")
    assert load_settings([]).warnings == [
        "seatrial.toml:2: no loaded pack has the setting hosts.hermes.command."
    ]


def test_letter_case_counts_only_in_a_key_of_one_letter(project):
    project.write_text("theme = 'Light'\n[keys]\nlaunch = 'Ctrl+G, F5, N'\n")
    settings = load_settings([])
    assert settings.values["theme"] == "light"
    assert settings.keys == {"launch": "ctrl+g,f5,N"}
