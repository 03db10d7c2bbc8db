"""Walks on a small product with real processes: healthy, and with one defect at a time."""

import shlex
from dataclasses import replace

import pytest

from fixtures import lamp_pack
from fixtures.lamp_pack import MODEL, WALK
from seatrial.engine import (
    Call,
    Model,
    Operation,
    PlanError,
    Scenario,
    Walk,
    disturbance,
    disturbances,
)
from seatrial.engine.authoring.parts import WalkChoice
from seatrial.engine.exploration.planner import Move
from seatrial.engine.exploration.replays import replay_text
from seatrial.engine.exploration.shrinking import shrink
from seatrial.engine.reports.pair_grid import Cell, pair_grids

PACK = ("--pack", lamp_pack.__file__)


@pytest.fixture
def walk(engine, monkeypatch):
    def run(defect="", suite=WALK, checks=()):
        monkeypatch.setenv("LAMP_DEFECT", defect)
        options = {"pack": {"pass_env": ["LAMP_DEFECT"]}, "plan": {"checks": checks}}
        return engine.scenario(Scenario("lamp").suites(suite), **options)

    return run


def test_a_healthy_product_passes_and_every_pair_is_covered(walk):
    scenario = walk()
    assert scenario.verdict == "PASS"
    states, disturbed = pair_grids(scenario)
    assert states.summary == "24 of 24 pairs covered"
    assert set(disturbed.cells.values()) == {Cell.PASSED, Cell.NOT_APPLICABLE}
    unused = [pair for pair, cell in disturbed.cells.items() if cell is Cell.NOT_APPLICABLE]
    assert unused == [("lock", "relay-fails"), ("unlock", "relay-fails")]


@pytest.mark.parametrize(
    ("defect", "check", "message"),
    [
        ("ignores-lock", "on.*locked-yes", "on exited 0, where it must refuse"),
        ("accepts-anything", "nonsense*", "nonsense exited 0, where it must refuse"),
        ("lock-eats-notes", "lock*", "lock exited 0, but notes changed"),
        ("stale-lock", "on.with.kill", "a retry and the recovery, but its effect on light is"),
        ("stale-lock", "off*interrupt", "off with interrupt was followed by a retry"),
        ("ignores-failure", "on.with.relay-fails", "exited 0, but its effect on light is missing"),
        ("trusts-relay", "on.with.relay-skips-set", "exited 0, but its effect on light is missing"),
        ("works-without-relay", "on.with.relay-missing", "exited 0, but its effect on light is"),
        ("stack-trace", "*rubbish", "status with relay-answers-rubbish printed a stack trace"),
        ("hides-unreadable", "*record-unreadable", "the output of status: not as expected"),
        ("always-says-off", "status*light-on*", "the light according to status"),
        ("trusts-variable", "*variables", "exited 0, but its effect on light is missing"),
    ],
)
def test_each_rule_catches_its_kind_of_defect(walk, defect, check, message):
    failure = walk(defect, checks=[f"explore.{check}"]).failures[0]
    assert message in failure.outcome.message
    assert failure.outcome.cause == "product"


@pytest.mark.parametrize(
    ("defect", "verdict"), [("needs-retry", "PASS"), ("never-finishes", "FAIL")]
)
def test_a_command_that_says_it_is_half_done_is_tried_again(walk, tmp_path, defect, verdict):
    by_id = {each.id: each for each in MODEL.operations}
    file = tmp_path / "replay.json"
    file.write_text(replay_text(WALK.id, [Move(by_id[id]) for id in ("on", "lock", "off")]))
    assert walk(defect, WALK.chosen(WalkChoice(replay=file))).verdict == verdict


@pytest.mark.parametrize(("remedy", "verdict"), [("unlock", "PASS"), ("status", "FAIL")])
def test_saying_that_it_is_half_done_does_not_excuse_lasting_damage(walk, remedy, verdict):
    script = ["sh", "-c", "lamp lock; echo try again; exit 1"]
    damage = Operation("damage", lambda _: script, must_fail={})
    recovery = Operation("recover", lambda _: ["lamp", remedy], effect={"locked": "no"})
    model = replace(MODEL, operations=[damage], recovery=[recovery])
    assert walk(suite=Walk("w", model=model)).verdict == verdict


def test_an_operation_is_tried_in_few_states_when_there_are_many_facts():
    states = {name: ["off", "on"] for name in "abcdef"}
    setters = [Operation(f"{k}-{v}", print, effect={k: v}) for k in states for v in states[k]]
    model = Model(states=states, observe=print, operations=[*setters, Operation("read", print)])
    for seed in range(5):
        moves = Walk("w", model=model, seed=seed).moves
        assert 2 <= sum(move.operation.id == "read" for move in moves) <= 3


def test_a_replay_whose_last_disturbance_never_happens_does_not_pass(walk, tmp_path):
    move = Move(MODEL.operations[0], None, MODEL.disturbances[0], "relay gone")
    (file := tmp_path / "replay.json").write_text(replay_text(WALK.id, [move]))
    scenario = walk("stale-lock", WALK.chosen(WalkChoice(replay=file)))
    assert scenario.verdict == "NOT_EXECUTED"


def test_a_replayed_operation_that_cannot_be_tried_in_this_state_does_not_pass(walk, tmp_path):
    read = Operation("read", lambda _: ["lamp", "status"], only_in={"light": "on"})
    model = replace(MODEL, operations=[MODEL.operations[0], read])
    moves = [Move(read), Move(MODEL.operations[0]), Move(read)]
    (file := tmp_path / "replay.json").write_text(replay_text("w", moves))
    scenario = walk(suite=Walk("w", model=model, replay=file))
    assert [check.outcome.verdict for check in scenario.checks] == ["NOT_EXECUTED", "PASS", "PASS"]
    assert scenario.verdict == "NOT_EXECUTED"


def test_a_command_that_waits_for_ever_on_a_hung_program_fails(walk):
    hasty = Operation("on", lambda ctx: replace(MODEL.operations[0].prepare(ctx), timeout=1.5))
    suite = Walk("w", model=replace(MODEL, operations=[hasty], reset=None, observe=lambda ctx: (
        MODEL.observe(ctx) and {})), disturbances=["*hangs"])  # fmt: skip
    [failure] = walk("no-timeout", suite).failures
    assert failure.outcome.message == "on with relay-hangs hung"


def test_a_failure_is_shrunk_and_replayed_and_the_walk_goes_on(user):
    ran = user("explore", "lamp__explore", *PACK, "--seed", 2, LAMP_DEFECT="jams")
    first, *_ = failed = list(ran.checks("FAIL").values())
    assert len(ran.checks("PASS")) > 2 * len(failed)
    summary, command = first["remedy"].split("\nReplay: ")
    last = first["id"].split(".")[1]
    assert summary.startswith(f"From a fresh start, this fails too: on; lock; {last}")
    assert summary.count(";") == 2
    replay = shlex.split(command)[1:]
    again = user(*replay, LAMP_DEFECT="jams")
    assert [check["verdict"] for check in again.scenario["checks"]] == ["PASS", "PASS", "FAIL"]
    assert user(*replay).code == 0
    assert user.leftovers() == []


def test_a_known_or_repeated_failure_is_not_shrunk_but_has_its_own_replay(user):
    entry = 'check = "explore.nonsense*"\nissue = "https://example.com/1"'
    user.write("seatrial.toml", f"[[known_failures]]\n{entry}\n")
    arguments = ("run", "lamp__explore", *PACK, "--check", "explore.nonsense*")
    first, second, *_ = user(*arguments, LAMP_DEFECT="accepts-anything").checks("FAIL").values()
    assert "since it is a known failure" in first["remedy"]
    assert f"since {first['id']} has the same message" in second["remedy"]
    replays = [check["remedy"].partition("--replay ")[2] for check in (first, second)]
    assert all(replays) and replays[0] != replays[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"walk":\n', "r.json:2: this is not JSON"),
        ('{"schema_version": 1, "walk": "explore.lamp", "moves": [{}]}', "moves.0.operation"),
        ('{"schema_version": 9, "walk": "explore.lamp", "moves": []}', "version"),
        ('{"schema_version": 1, "walk": "x", "moves": [{"operation": "on"}]}', "walk that r.json"),
        (
            '{"schema_version": 1, "walk": "explore.lamp", "moves": [{"operation": "lok"}]}',
            "move 1 has the operation 'lok', which the pack does not. Did you mean lock",
        ),
        (
            '{"schema_version": 1, "walk": "x", "moves": [{"operation": "on", "disturb": "x"}]}',
            "move 1 has the unknown key 'disturb'. Did you mean disturbance",
        ),
    ],
)
def test_a_bad_replay_file_is_refused_with_its_place(user, text, cause):
    ran = user("explore", "lamp__explore", *PACK, "--replay", user.write("r.json", text))
    assert ran.code == 2 and cause in ran.stderr


def test_a_state_behind_a_broken_operation_is_not_executed(walk):
    broken = replace(MODEL.operations[2], prepare=lambda ctx: ["lamp", "nonsense"])
    model = replace(MODEL, operations=[broken, MODEL.operations[5]])
    scenario = walk(suite=Walk("w", model=model, disturbances=[]))
    verdicts = {step.id: (step.verdict, step.outcome.follows) for step in scenario.checks}
    assert verdicts["explore.status"] == ("PASS", "")
    assert verdicts["explore.status.locked-yes"] == ("NOT_EXECUTED", "explore.lock")
    assert pair_grids(scenario)[0].cells["status", "locked=yes"] is Cell.NOT_COVERED


def test_restarting_a_service_is_blocked_on_a_target_that_is_not_disposable(walk, user):
    restart = disturbances.restart_service("mains", ["touch", f"{user.home}/restarted"])
    suite = Walk("w", model=replace(MODEL, disturbances=[restart]), operations=["status"])
    assert [step.outcome.reason for step in walk(suite=suite).checks] == ["", "not-disposable"]
    assert not (user.home / "restarted").exists()


@pytest.mark.parametrize("seed", range(10))
def test_any_seed_plans_every_pair_and_the_same_walk_each_time(seed):
    walk, again = (replace(WALK, checks=(), seed=seed) for _ in range(2))
    assert [step.id for step in walk.checks] == [step.id for step in again.checks]
    covered = {
        (move.operation.id, column)
        for move in walk.moves
        for column in ([move.disturbance.id] if move.disturbance else walk.graph.labels(move.state))
    }
    assert covered == set(walk.planner.pairs)
    assert len(walk.moves) < 1.2 * len(covered)
    assert len({step.id for step in replace(walk, checks=(), steps=300).checks}) == 300


@pytest.mark.parametrize("seed", range(5))
def test_a_move_that_cannot_be_undone_comes_after_all_that_need_the_first_state(seed):
    operations = ["on", "off", "lock", "status", "nonsense"]
    walk = Walk("w", model=MODEL, operations=operations, disturbances=[], seed=seed)
    first_lock = [move.operation.id for move in walk.moves].index("lock")
    later = [move for move in walk.moves[first_lock + 1 :] if move.state[1] == "no"]
    assert not {move.operation.id for move in later} & {"status", "nonsense"}


def test_a_watched_program_can_still_be_searched_for_its_features(walk):
    search = Operation("search", lambda _: ["sh", "-c", 'grep "mv next" "$(command -v relay)"'])
    suite = Walk("w", model=replace(MODEL, operations=[search]), disturbances=[])
    assert walk(suite=suite).verdict == "PASS"


def test_a_stack_trace_that_changed_nothing_needs_no_recovery(walk, tmp_path):
    trace = ["sh", "-c", "echo 'Traceback (most recent call last):'"]
    remedy = Operation("remedy", lambda _: ["touch", f"{tmp_path}/recovered"])
    operations = [*MODEL.operations[:4], Operation("trace", lambda _: trace)]
    model = replace(MODEL, operations=operations, recovery=[remedy])
    scenario = walk(suite=Walk("w", model=model, disturbances=[]))
    assert {step.outcome.message for step in scenario.failures} == {"trace printed a stack trace"}
    assert len(scenario.failures) > 1 and not (tmp_path / "recovered").exists()


def test_a_reset_may_run_a_command_that_finds_nothing_to_remove(walk, tmp_path):
    def reset(ctx):
        (tmp_path / "was-reset").touch()
        removal = ctx.target.run(["rmdir", f"{ctx.scratch()}/absent"])
        ctx.expect(removal.stderr, "the removal's message").lacks("secret")
        MODEL.reset(ctx)

    moves = [Move(MODEL.operations[n]) for n in (2, 5)]
    (file := tmp_path / "replay.json").write_text(replay_text("w", moves))
    scenario = walk("lock-eats-notes", Walk("w", model=replace(MODEL, reset=reset), replay=file))
    verdicts = {step.id: step.outcome.verdict for step in scenario.steps.values()}
    assert (verdicts["explore.lock"], verdicts["explore.status"]) == ("FAIL", "PASS")
    assert (tmp_path / "was-reset").exists()


def test_a_walk_that_cannot_go_on_names_the_failure_that_stopped_it(walk, tmp_path):
    moves = [Move(MODEL.operations[n]) for n in (4, 2, 5)]
    (file := tmp_path / "replay.json").write_text(replay_text("w", moves))
    trace = ["sh", "-c", "echo 'Traceback (most recent call last):'; exit 1"]
    operations = [
        *MODEL.operations[:4],
        Operation("nonsense", lambda _: trace),
        MODEL.operations[5],
    ]
    model = replace(MODEL, operations=operations, reset=lambda ctx: ctx.fail("no reset"))
    scenario = walk("lock-eats-notes", Walk("w", model=model, replay=file))
    [stopped] = [step for step in scenario.steps.values() if step.id == "explore.status"]
    assert stopped.outcome.follows == "explore.lock"


def test_a_walk_that_began_in_another_state_recovers_without_a_reset(walk, tmp_path):
    was_reset = tmp_path / "was-reset"

    def observe_locked_at_first(ctx):
        if not (tmp_path / "seen").exists():
            (tmp_path / "seen").touch()
            ctx.target.run([f"{lamp_pack.folder(ctx)}/lamp", "lock"])
        return MODEL.observe(ctx)

    model = replace(MODEL, observe=observe_locked_at_first, reset=lambda _: was_reset.touch())
    moves = [Move(MODEL.operations[n]) for n in (4, 5)]
    (file := tmp_path / "replay.json").write_text(replay_text("w", moves))
    scenario = walk("accepts-anything", Walk("w", model=model, replay=file))
    assert [step.verdict for step in scenario.checks] == ["FAIL", "PASS"]
    assert not was_reset.exists()


def test_a_recovery_that_depends_on_a_fact_out_of_sight_is_still_tried(walk):
    def observe(ctx):
        return {key: value for key, value in MODEL.observe(ctx).items() if key != "locked"}

    clear = ["sh", "-c", 'rmdir "$LAMP/busy"']
    remedy = Operation("clear", lambda _: clear, only_in={"locked": "no"})
    model = replace(MODEL, observe=observe, recovery=[remedy])
    suite = Walk("w", model=model, operations=["on", "off"], disturbances=["kill"])
    assert walk("stale-lock", suite).verdict == "PASS"


def test_shrinking_leaves_no_move_that_is_not_needed():
    moves = tuple(Move(Operation(f"m{n}", list)) for n in range(40))
    needed = (moves[3], moves[22], moves[39])
    search = moves, lambda _: (), lambda x: set(needed) <= set(x)
    assert shrink(*search, lambda: True) == (needed, False)
    assert shrink(*search, lambda: False) == (None, True)


def test_a_disturbance_can_change_what_is_verified(walk):
    @disturbance("muted", only=["status"])
    def muted(ctx, call):
        """Nothing may be printed."""
        return replace(call, verify=lambda ran: ctx.expect(ran.stdout, "the report").is_empty())

    model = replace(MODEL, disturbances=[muted], reset=None)
    [failure] = walk(suite=Walk("w", model=model, operations=["status"])).failures
    assert "the report" in failure.outcome.message


def test_what_a_refusal_printed_can_be_verified(walk):
    def prepare(ctx):
        def verify(result):
            ctx.expect(result.output, "the refusal").contains("an apology")

        return Call(["lamp", "nonsense"], verify_failure=verify)

    model = replace(MODEL, operations=[Operation("refuse", prepare, must_fail={})], reset=None)
    [failure] = walk(suite=Walk("w", model=model)).failures
    assert "the refusal" in failure.outcome.message


def test_a_failure_under_a_disturbance_is_verified_unless_the_command_was_killed(walk):
    def prepare(ctx):
        def verify(result):
            ctx.expect(result.output, "the refusal").contains("an apology")

        return Call(["lamp", "on"], verify_failure=verify)

    model = replace(MODEL, operations=[replace(MODEL.operations[0], prepare=prepare)])
    suite = Walk("w", model=model, facts=[], disturbances=["kill", "relay-fails"])
    assert [step.id for step in walk(suite=suite).failures] == ["explore.on.with.relay-fails"]


def test_a_failure_where_it_must_succeed_can_be_explained_by_its_verification(walk):
    def prepare(ctx):
        def verify(_):
            ctx.block("This lamp has no such command.", "Use another lamp.", code="old-lamp")

        return Call(["lamp", "nonsense"], verify_failure=verify)

    model = replace(MODEL, operations=[Operation("dim", prepare)], disturbances=[])
    assert walk(suite=Walk("w", model=model)).verdict == "BLOCKED"


@pytest.mark.parametrize(
    ("undo", "message"),
    [
        ("lamp off", None),
        ("lamp off; echo nothing to do; exit 1", None),
        ("true", "after on was cut off, undo exited 0, but its effect on light is missing"),
        ("echo no; exit 1", "a retry and the recovery, but its effect on light is missing"),
    ],
)
def test_a_user_can_give_up_on_a_command_that_was_killed(walk, undo, message):
    undoing = Operation("undo", lambda _: ["sh", "-c", undo], effect={"light": "off"})
    killed = disturbances.kill_then(undoing, only=["on"])
    model = replace(MODEL, disturbances=[killed], programs=["relay"])
    scenario = walk(suite=Walk("w", model=model, operations=["on", "off"]))
    failed = {step.id: step.outcome.message for step in scenario.failures}
    assert list(failed) == ["explore.on.with.kill-then-undo"] * bool(message)
    assert all(message in each for each in failed.values())
    assert scenario.verdict == ("FAIL" if message else "PASS")


def test_a_pair_that_is_left_out_is_tried_only_by_a_longer_walk():
    shorter = Walk("w", model=MODEL, leaves_out=["*lock with repeat"])
    gone = set(WALK.planner.pairs) - set(shorter.planner.pairs)
    assert gone == {("lock", "repeat"), ("unlock", "repeat")}
    assert not [move for move in shorter.moves if str(move).endswith("lock with repeat")]
    assert "lock with repeat" in map(str, replace(shorter, checks=(), steps=300).moves)


def test_an_operation_is_not_repeated_in_a_state_in_which_it_cannot_be_tried(walk, tmp_path):
    once = lamp_pack.lamp("lock", only_in={"locked": "no"}, effect={"locked": "yes"})
    suite = Walk("w", model=replace(MODEL, operations=[once]), disturbances=["repeat"])
    assert [str(move) for move in suite.moves] == ["lock"]
    repeat = next(each for each in MODEL.disturbances if each.repeats)
    (file := tmp_path / "replay.json").write_text(replay_text("w", [Move(once, None, repeat)]))
    assert walk(suite=replace(suite, checks=(), replay=file)).checks[0].verdict == "NOT_EXECUTED"


def test_an_operation_that_is_in_no_pair_is_still_tried():
    suite = Walk("w", model=MODEL, facts=[], disturbances=["kill"])
    assert {move.operation for move in suite.moves} == set(MODEL.operations)


@pytest.mark.parametrize("pair", ["lokc with repeat", "lock with repaet"])
def test_a_misspelt_pair_to_leave_out_is_refused(pair):
    with pytest.raises(PlanError, match=r"nothing matches '(lokc|repaet)'"):
        Walk("w", model=MODEL, leaves_out=[pair])


def test_a_model_that_names_an_unknown_state_is_refused():
    with pytest.raises(PlanError, match="the state light has no value 'of'"):
        replace(MODEL, operations=[Operation("x", list, effect={"light": "of"})])


def test_after_a_broken_invariant_the_walk_goes_on_from_a_fresh_instance(walk):
    damage = []

    def is_undamaged(ctx, ended):
        damage.extend(["hidden"] * (ended.operation.id == "lock"))
        ctx.expect(damage, "the damage").is_empty()

    def reset(ctx):
        damage.clear()
        MODEL.reset(ctx)

    model = replace(MODEL, invariants=[is_undamaged], reset=reset)
    scenario = walk(suite=Walk("w", model=model, operations=["lock", "status"], disturbances=[]))
    assert {step.outcome.message.partition(",")[0] for step in scenario.failures} == {"after lock"}
