"""--check, --add-suite, --repeat, and the packs that a project's settings name."""

import subprocess

import pytest

from support import BASELINE

PACK = """
from seatrial.engine import *

@action("shop.open")
def opened(ctx): ctx.export(OPEN=1)

def passing(name, **more):
    return check(name, **more)(lambda ctx, *_: ctx.expect(ctx.facts["OPEN"]).equals("1"))

@check("cart.broken")
def broken(ctx): ctx.fail("broken")

@probe("door")
def door(ctx): return "open"

@probe("light")
def light(ctx): return "on"

CART = Suite("suite.cart", [passing("cart.add"), broken, passing("cart.pay", each=["card", "a b"])],
             requires_state={"door": "open"})
ORDER = Suite("suite.order", [passing(f"order.{n}") for n in "abc"], incremental=True)
EXTRA = Suite("suite.extra", [passing("extra.one")])
shop = (Scenario("shop").base(Base("base", actions=[opened])).suites(CART, ORDER)
        .expects(ExpectedState("ready", {door: "open", light: "on"})))
pack = Pack("shop", [shop, Scenario("more").extends("shop").suites(EXTRA)], parts=[EXTRA])
"""


@pytest.fixture
def shop(user):
    user.write("shop.py", PACK)
    user.write("seatrial.toml", 'packs = ["shop.py"]\ndisabled_packs = ["hosts", "nemoclaw"]\n')
    return user


def ids(scenario):
    return [check["id"] for check in scenario["checks"]]


def test_one_check_runs_with_its_set_up_and_the_result_says_that_it_is_partial(shop):
    ran = shop("run", "shop", "--check", "cart.pay")
    assert ran.code == 0
    assert ids(ran.scenario) == ["state.door", "cart.pay--card", "cart.pay--a_b_c8687a"]
    assert ran.result["partial"] is True
    assert "partial" in ran.stdout


def test_an_incremental_suite_runs_the_checks_before_the_named_one(shop):
    ran = shop("run", "--all", "--check", "order.b,extra.*", SEATRIAL_START_METHOD="spawn")
    assert [ids(each) for each in ran.result["scenarios"]] == [
        ["order.a", "order.b"],
        ["order.a", "order.b", "extra.one"],
    ]


def test_a_glob_that_matches_no_check_is_refused(shop):
    ran = shop("run", "shop", "--check", "cart.add", "--check", "cart.ad")
    assert ran.code == 2
    assert "--check cart.ad matches no check" in ran.stderr and "cart.add" in ran.stderr


def test_a_rerun_cannot_leave_out_the_check_that_failed(shop):
    first = shop("run", "shop", "--add-suite", "extra")
    assert (first.code, ids(first.scenario)[-2]) == (1, "extra.one")
    again = shop("run", "--rerun-failed", first.result["run_id"], "--check", "cart.add")
    assert again.code == 2 and "cart.broken is FAIL" in again.stderr


def test_each_attempt_is_a_scenario_that_can_be_run_again(shop):
    ran = shop("run", "shop", "--check", "cart.broken", "--repeat", "3")
    names = [each["id"] for each in ran.result["scenarios"]]
    assert (ran.code, names) == (1, ["shop", "shop.repeat-2", "shop.repeat-3"])
    assert shop("run", "shop.repeat-3", "--check", "cart.add").code == 0


def test_on_a_kept_instance_the_checks_are_repeated(shop):
    kept = shop("run", "shop", "--until", "onboarding", "--keep").result["run_id"]
    ran = shop(
        "run", "--reuse", kept, "--check", "extra.one", "--add-suite", "extra", "--repeat", "2"
    )
    assert (ran.code, ids(ran.scenario)) == (0, ["extra.one", "extra.one"])
    assert shop("clean", kept).code == 0
    assert shop.leftovers() == []


def test_a_disabled_pack_is_hidden_but_its_scenarios_can_be_extended(shop):
    shop.write("shop.py", PACK.replace('extends("shop")', f'extends("{BASELINE}")'))
    assert BASELINE not in shop("list").stdout
    assert "disabled_packs" in shop("plan", BASELINE).stderr
    assert "disabled_packs" in shop("hosts", "codex", "--mcp", "server").stderr
    plan = shop("plan", "more").stdout
    assert "suite.smoke" in plan and "extra.one" in plan


def test_a_missing_pack_names_the_line_of_the_setting(shop):
    shop.write("seatrial.toml", '\npacks = ["gone.py"]\n')
    ran = shop("list")
    assert ran.code == 2 and "seatrial.toml:2" in ran.stderr and "gone.py" in ran.stderr


def test_the_output_folder_ignores_itself_unless_it_holds_other_files(shop):
    subprocess.run(["git", "init", "-q"], cwd=shop.folder, check=True)
    shop("run", "shop", "--check", "cart.add")
    status = subprocess.check_output(["git", "status", "--short"], cwd=shop.folder, text=True)
    assert ".e2e" not in status and "shop.py" in status
    shop("run", "shop", "--check", "cart.add", "--out", ".")
    assert not (shop.folder / ".gitignore").exists()


def test_a_variable_can_insist_on_the_whole_expected_state_but_never_skip_it(shop):
    insist = {"E2E_VALIDATE_EXPECTED_STATE": "1"}
    ran = shop("run", "shop", "--check", "cart.add", SEATRIAL_START_METHOD="spawn", **insist)
    assert ids(ran.scenario) == ["state.door", "state.light", "cart.add"]
    ran = shop("run", "shop", "--until", "environment", **insist)
    assert (ran.code, "stops before it" in ran.stderr) == (2, True)
    ran = shop("run", "shop", "--suite", "extra", E2E_VALIDATE_EXPECTED_STATE="0")
    assert ids(ran.scenario)[:3] == ["state.door", "state.light", "extra.one"]
