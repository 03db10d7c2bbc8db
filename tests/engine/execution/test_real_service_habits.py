"""What a pack for a real service meets: its own manifest, faults, logs, and a kept server."""

import re

import pytest

PACK = """
import json, pathlib, socket
from seatrial.engine import *

@fixture
def server(ctx):
    word = "wrong" if "misconfigured" in ctx.faults else ctx.shared(dict)["word"]
    ctx.target.write_file(path := f"{ctx.scratch()}/word", word)
    return {"pid": ctx.start(["sleep", 600], env={"N": 1}).pid, "path": path}

@fixture
def client(ctx):
    return ctx.start(["sleep", 601])

@action("starts")
def starts(ctx): server(ctx), client(ctx), ctx.export(PID=server(ctx)["pid"])

@collector("logs")
def logs(ctx): ctx.target.run(["cat", "/nonexistent"]).succeeded()

@check("same")
def same(ctx):
    assert str(server(ctx)["pid"]) == ctx.facts["PID"]
    assert ctx.target.run(["cat", server(ctx)["path"]]).stdout == "okapi"

@check("client")
def uses_client(ctx): assert client(ctx).pid

@check("refused")
def refused(ctx): assert ctx.target.run(["no-such-program"]).exit_code != 0

@check("silent")
def silent(ctx): assert ctx.target.run(["no-such-program"]).stdout == "yes"

@check("socket")
def connects(ctx):
    ctx.wait_until(lambda: socket.create_connection(("127.0.0.1", ctx.free_port())), 0.01)

@check("line-end")
def line_end(ctx): assert bytes(b"STORED\\r\\n") == b"STORED\\n"

@check("habit")
def habit(ctx): assert ctx.target.run(["true"]).returncode == 0

def load(path):
    document = json.loads(path.read_text())
    return Profile(value={"word": document["word"]}, document=document)

manifest = pathlib.Path(__file__).with_name("m.json")
own = Onboarding("own", actions=[starts], collectors=[logs], manifest=manifest, loader=load)
pack = Pack("mine", [
    Scenario("mine").onboarding(own).suites(Suite("good", [same, uses_client])),
    Scenario("slips").suites(Suite("slips", [refused, silent, connects, line_end, habit])),
], rehearsed=False, faults=[
    Fault("misconfigured", "", "mine"),
    Fault("altered", "", "mine", alters=[Alteration("sleep|^cat", r"\\w+", "x")]),
    Fault("misspelt", "", "mine", alters=[Alteration("^kat", ".+", "x")]),
])
"""


@pytest.fixture(autouse=True)
def project(user):
    user.write("mine.py", PACK)
    user.write("m.json", '{"word": "okapi"}')
    user.write("seatrial.toml", 'packs = ["mine.py"]')


def test_a_failed_collector_is_named_and_a_kept_fixture_is_not_set_up_again(user):
    kept = user("run", "mine", "--keep")
    assert kept.code == 0
    assert "The collector logs failed at mine.py:19" in kept.stdout
    assert kept.scenario["collected"] == []
    assert [step["id"] for step in kept.scenario["not_collected"]] == ["logs"]
    run = kept.result["run_id"]
    reused = user("run", "--reuse", run, SEATRIAL_START_METHOD="spawn")
    assert list(reused.checks("PASS")) == ["same"]
    assert reused.checks("BLOCKED")["client"]["reason"] == "fixture-not-kept"
    assert user("clean", run).code == 0
    assert user.leftovers() == []


def test_faults_are_proven_on_the_real_target_and_one_that_changes_nothing_says_so(user):
    said = user("prove", "mine").stdout
    assert "caught: misconfigured, by same\n" in said
    assert "caught: altered, by same " in said
    assert re.search("MISSED: misspelt: no check failed. The fault changed nothing", said)


def test_a_missing_program_or_a_closed_port_is_named_in_a_file_saved_as_utf_16(user):
    (user.folder / "mine.py").write_text(PACK, encoding="utf-16", newline="\r\n")
    failed = user("run", "slips").checks("FAIL")
    assert "`no-such-program` failed" in failed["refused"]["message"]
    assert "where `no-such-program` gave exit 127" in failed["silent"]["observed"]
    assert "refused" in failed["socket"]["observed"]
    assert failed["line-end"]["observed"] == r'"STORED\r\n"'
    assert "exit_code" in failed["habit"]["message"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PACK.replace("same(ctx)", "same(ctx, server)"), "Call a fixture as `name(ctx)`"),
        (f"{PACK}# caf\xe9", "mine.py:59: this is not valid UTF-8 text"),
    ],
    ids=["fixture-as-argument", "latin-1"],
)
def test_a_slip_in_the_pack_is_explained_before_anything_runs(user, text, message):
    (user.folder / "mine.py").write_text(text, encoding="latin-1")
    ran = user("plan", "mine")
    assert ran.code == 2
    assert message in ran.stderr


def test_validate_reads_each_manifest_with_its_own_packs_loader(user):
    user.write("bad.json", "{}")
    user.write("n.yaml", "apiVersion: nemoclaw.io/v1\n")
    ran = user("validate", "m.json", "bad.json", "n.yaml")
    assert ran.code == 2
    assert ran.stdout == "m.json: valid\nbad.json: invalid\nn.yaml: invalid\n"
    assert "Reading bad.json crashed at mine.py:47: KeyError('word')" in ran.stderr
    assert "n.yaml:1" in ran.stderr
    assert user("validate").stdout.endswith("m.json: valid\n")
