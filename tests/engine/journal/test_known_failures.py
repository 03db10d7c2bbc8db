"""Known failures: when they excuse a run, and above all when they must not."""

import subprocess
from datetime import UTC, datetime

import pytest

from seatrial.engine import Cause, Scenario, Suite, Tier, check, cleanup, shell_check
from seatrial.engine.enums import RunStatus
from seatrial.engine.errors import InputError
from seatrial.engine.frontend import Request
from seatrial.engine.frontend.commands.prove import make_prover
from seatrial.engine.frontend.settings import add_known_failure, known_failures_in
from seatrial.engine.journal.exit_code import ExitPolicy
from seatrial.engine.journal.known_failures import KnownFailure
from seatrial.engine.journal.reader import read_run

ISSUE = "https://tracker.corp/issues/12"
ENTRY = f'[[known_failures]]\ncheck = "shop.till"\nissue = "{ISSUE}"\n'

passes = check("demo.passes")(lambda ctx: ctx.expect(1).equals(1))
fails = check("demo.fails")(lambda ctx: ctx.expect("blue", "the sky").equals("red"))
blocks = check("demo.blocks")(lambda ctx: ctx.block("No GPU.", "Get one.", code="no-gpu"))
crashes = check("demo.crashes")(lambda ctx: 1 / 0)
is_down = check("demo.is-down")(lambda ctx: ctx.fail("no DNS", cause=Cause.EXTERNAL))


def known(check="demo.fails", **more):
    return KnownFailure(check=check, issue=ISSUE, **more)


def code(run, *entries, **policy):
    return ExitPolicy(known_failures=entries, **policy).decide(run).code


def test_an_entry_excuses_only_its_check_scenario_and_symptom(engine):
    engine.checks(passes, fails)
    run = engine.last.result
    today = datetime.fromtimestamp(run.started, UTC).date().isoformat()
    excusing = [
        *(known(), known("DEMO.f*"), known(scenario="demo__*"), known(expires=today)),
        *(known(matches="the sky"), known(matches='^"blue"$')),
    ]
    others = [
        *(known("demo.passes"), known("demo.fail"), known(scenario="other")),
        *(known(matches="green"), known(matches="red"), known(expires="2020-01-01")),
    ]
    assert [code(run, entry) for entry in excusing] == [0] * len(excusing)
    assert [code(run, entry) for entry in others] == [1] * len(others)
    assert code(run, *others, known()) == 0
    assert run.verdict == "FAIL"
    run.problem = "The record is incomplete."
    assert code(run, known()) == 1
    run.problem = ""
    for status, expected in {"killed": 3, "unfinished": 3, "interrupted": 130}.items():
        run.status = RunStatus(status)
        assert code(run, known()) == expected


@pytest.mark.parametrize(
    ("checks", "entry", "policy", "expected"),
    [
        ([fails, crashes], known(), {}, 1),
        ([crashes], known("*"), {}, 1),
        ([is_down], known("*"), {}, 1),
        ([is_down], known("*", matches="DNS"), {}, 0),
        ([passes, fails, blocks], known("*"), {}, 3),
        ([passes, fails, blocks], known(), {"allow_blocked": ["other"]}, 3),
        ([passes, fails, blocks], known(), {"allow_blocked": ["no-gpu"]}, 0),
        ([fails, blocks], known(), {"allow_blocked": ["no-gpu"]}, 3),
    ],
)
def test_nothing_else_may_have_failed_or_be_left_unrun(engine, checks, entry, policy, expected):
    engine.checks(*checks)
    assert code(engine.last.result, entry, **policy) == expected


def test_a_weak_tier_or_an_unfinished_scenario_is_not_excused(engine):
    first, second = (
        Scenario(f"demo__{step.id}").suites(Suite(f"suite.{step.id}", [step]))
        for step in (fails, passes)
    )
    run = engine.run(first, second)
    assert code(run, known()) == 0
    run.scenarios[first.id].tier = Tier.WIRING
    assert code(run, known(), require_tier=Tier.LIVE) == 3
    run.scenarios[second.id].finished = None
    assert code(run, known()) == 3


def test_a_failed_cleanup_is_never_excused(engine):
    leaves = cleanup("demo.leaves")(lambda ctx: ctx.fail("it is still there"))

    @check("demo.defers")
    def defers(ctx):
        ctx.defer("the leftover", leaves)
        ctx.expect(1).equals(1)

    engine.checks(defers, pack={"cleanups": [leaves]})
    assert [step.id for step in engine.last.result.scenarios["demo__one"].failures] == [leaves.id]
    assert code(engine.last.result, known("*"), known("*", matches="there")) == 1


def test_each_failure_of_a_script_needs_an_entry(engine, tmp_path):
    (script := tmp_path / "two.sh").write_text("echo 'FAIL: old bug'\necho 'FAIL: new bug'\n")
    engine.checks(shell_check("demo.fails", script))
    old, new = known(matches="old bug"), known(matches="new bug")
    assert [code(engine.last.result, *entries) for entries in ([old], [old, new])] == [1, 0]


def test_the_setting_labels_the_failure_and_the_journal_agrees(shop, cli, user):
    user.write("seatrial.toml", ENTRY + 'owner = "tills"\nmatches = "broken|10.0.0.7"\n')
    ran = shop.run(till="fail")
    assert (ran.code, ran.result["exit_code"], ran.result["verdict"]) == (0, 0, "FAIL")
    assert ran.checks("FAIL")["shop.till"]["known"] == {"issue": ISSUE, "owner": "tills"}
    assert read_run(ran.folder).known_failures[0].matches == "broken|10.0.0.7"
    assert (merged := cli("merge", ran.id)).code == merged.result["exit_code"] == 0
    assert (
        (merged := cli("merge", ran.id, "--ignore-known")).code == merged.result["exit_code"] == 1
    )
    ran = shop.run("town__staffed", "--ignore-known", till="fail")
    assert (ran.code, "known" in ran.checks("FAIL")["shop.till"]) == (1, False)
    assert shop.run(till="fail", text="on fire").code == 1


def test_what_a_known_failure_keeps_from_running_is_a_gap(shop, user):
    user.write("seatrial.toml", ENTRY.replace("till", "built"))
    ran = shop.run("*__staffed", built="fail")
    assert (ran.code, ran.result["exit_reason"][:26]) == (3, "Every failure is known, bu")
    assert shop.run("*__staffed", "--allow-blocked", "shop.built", built="fail").code == 0


def test_a_rerun_leaves_out_known_failures_and_prove_ignores_them(shop, user):
    user.write("seatrial.toml", ENTRY.replace("till", "shelf") + 'scenario = "port*"')
    first = shop.run("*__staffed", shelf="fail")
    assert shop.run("--rerun-failed", first.id).scenario["id"] == "town__staffed"
    request = Request(selection=["port*"], packs=[shop.pack])
    assert request.known_failures
    assert not make_prover(request, ())._options.exit_policy.known_failures


def test_nemoclaws_list_is_opt_in_and_names_real_checks(cli, user):
    assert Request().known_failures == []
    user.write("seatrial.toml", 'include_known_failures = ["nemoclaw"]')
    request = Request(where=["pack=nemoclaw"])
    steps = [([s.id, *s.aliases], p.step.id) for s in request.plan().scenarios for p in s.steps]
    assert request.known_failures
    for entry in request.known_failures:
        assert entry.matches
        assert any(entry.names(*step) for step in steps), entry
    user.write("seatrial.toml", 'include_known_failures = ["nemoclow"]')
    assert "Did you mean nemoclaw?" in cli("run", "--all", "--target", "rehearsal").stderr


@pytest.mark.parametrize(
    ("second", "line", "words"),
    [
        ('check = "a"', 6, "no issue"),
        (f'issue = "{ISSUE}"', 6, "no check"),
        ('check = "a"\nissue = "12"', 8, "a link"),
        ('check = "a"\nissue = "javascript:alert(1)"', 8, "a link"),
        ('check = "a"\nissue = "https://me:hunter2@example.com/1"', 8, "issue"),
        (f'check = ["a"]\nissue = "{ISSUE}"', 7, "text in quotes"),
        (f'check = "a, b"\nissue = "{ISSUE}"', 7, "one ID"),
        (
            f'check = "a"\nissue = "{ISSUE}"\n# matches = "x"\nmatches = "("',
            10,
            "regular expression",
        ),
        (f'check = "a"\nissue = "{ISSUE}"\nmatches = "old|"', 9, "any failure"),
        (f'check = "a"\nissue = "{ISSUE}"\nmatches = ""', 9, "empty"),
        (f'check = "a"\nissue = "{ISSUE}"\nexpires = "soon"', 9, "a date"),
        (f'check = "a"\nissue = "{ISSUE}"\nexpires = 2027-13-01', 9, "not TOML"),
        (f'check = "a"\nissue = "{ISSUE}"\nmatch = "x"', 9, "Did you mean matches"),
        (f'check = "a"\nissue = "{ISSUE}"\n\ntarget = "local"', 10, "above the first"),
    ],
)
def test_a_bad_entry_gets_a_message_with_its_line(tmp_path, second, line, words):
    path = tmp_path / "seatrial.toml"
    path.write_text(f"# [[known_failures]]\n{ENTRY}\n[[known_failures]]\n{second}\n")
    with pytest.raises(InputError, match=f"seatrial.toml:{line}: .*{words}"):
        known_failures_in(path)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f'known_failures = [\n{{ check = "a", issue = "{ISSUE}", owner = "{{" }},\n{{}},\n]', 3),
        ('\n[known_failures]\ncheck = "a"', 3),
        ('\nknown_failures = ["shop.till"]', 2),
        ('\n[[known_failure]]\ncheck = "a"', 2),
    ],
)
def test_other_shapes_are_refused_with_their_line(cli, user, text, line):
    user.write("seatrial.toml", text)
    ran = cli("triage")
    assert (ran.code, f"seatrial.toml:{line}: " in ran.stderr) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        '# ours\r\ntarget = "local"  # why\r\n\r\n[targets]\r\ngpu = "ssh://gpu"',
        f"{ENTRY}# the end\n",
        f'known_failures = [  # filed\n  {{ check = "a", issue = "{ISSUE}" }}\n]\n',
    ],
)
def test_adding_an_entry_keeps_every_character(tmp_path, text):
    (path := tmp_path / "seatrial.toml").write_bytes(text.encode())
    before, entry = known_failures_in(path), known(matches='"a\\.b"\n', expires="2027-03-01")
    add_known_failure(entry, path)
    add_known_failure(entry, path)
    assert sorted(known_failures_in(path), key=str) == sorted([*before, entry], key=str)
    saved = path.read_bytes()
    rest = iter(saved.decode())
    assert all(character in rest for character in text)
    with pytest.raises(InputError, match="Not saved"):
        add_known_failure(KnownFailure(check="a", issue="12"), path)
    assert path.read_bytes() == saved


def test_a_run_records_its_commit_and_its_ci_run(shop, user):
    ci = {"GITHUB_SHA": "ab" * 20, "GITHUB_RUN_ID": "7", "GITHUB_REPOSITORY": "o/r"}
    origin = shop.run(env=ci | {"GITHUB_SERVER_URL": "https://github.com"}).result["origin"]
    assert (origin["commit"], origin["ci_run"]) == (
        "ab" * 20,
        "https://github.com/o/r/actions/runs/7",
    )
    git = "git init -qb trunk; git add shop.json; git -c user.name=a -c user.email=a@b commit -qm a"
    head = subprocess.check_output(f"{git}; git rev-parse HEAD", shell=True, text=True).strip()
    origin = shop.run(version="2").result["origin"]
    assert (origin["commit"], origin["branch"], origin["modified"]) == (head, "trunk", True)
