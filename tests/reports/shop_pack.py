"""A pack whose product is `shop.json` in the working folder, so that a test decides each run."""

import json
import time
from contextlib import nullcontext
from pathlib import Path

from seatrial.engine import (
    Area,
    Base,
    FailureClass,
    Layer,
    Legacy,
    Onboarding,
    Pack,
    Replaces,
    RetryPolicy,
    Scenario,
    StandIn,
    Suite,
    action,
    check,
)

BUSY = RetryPolicy(
    id="busy",
    operation="The till opens",
    owner="shop",
    signature="busy",
    basis="It only reads",
    idempotence="read-only",
    attempts=2,
)


def behave(ctx, name):
    shop = json.loads(Path("shop.json").read_text())
    ctx.record_build(shop=shop.get("version", "1"))
    how, text = shop.get(name, "work"), shop.get("text", "it is broken")
    if how == "fail":
        ctx.note(text, text)
        ctx.fail(text, expected=text, observed=text)
    if how == "block":
        ctx.block(text, text, code="closed")
    if how == "crash":
        raise RuntimeError(text)
    if how == "late":
        tries = iter([FailureClass.TRANSIENT_EXTERNAL, None])
        ctx.retry(BUSY, lambda: "answer", lambda _: next(tries))
    if how == "slow":
        time.sleep(1.1)
    ctx.expect(how).differs_from("fail")


def step(name, kind=check):
    def body(ctx):
        behave(ctx, name)

    return kind(f"shop.{name}", policies=[BUSY])(body)


till, refund, shelf, attic = map(step, ["till", "refund", "shelf", "attic"])
TOWN = Base("town", axes={"platform": "town"}, actions=[step("built", action)])
PORT = Base("port", axes={"platform": "port"})
STAFFED = Onboarding("staffed", actions=[step("hired", action)])
SALES = Suite("suite.sales", [till, refund], family="trade")
STOCK = Suite("suite.stock", [shelf], family="trade")

pack = Pack(
    "shop",
    [
        Scenario("town__staffed").base(TOWN).onboarding(STAFFED).suites(SALES, STOCK),
        Scenario("port__staffed").base(PORT).onboarding(STAFFED).suites(STOCK),
    ],
    rehearsal=lambda *_: nullcontext(StandIn()),
    parts=[Suite("suite.attic", [attic])],
    legacy=Legacy(
        [
            Replaces(till, "test-shop.sh", ["till.*"]),
            Replaces(shelf, "test-shop.sh", ["shelf.*"], scenario="port__*"),
            Replaces(attic, "test-shop.sh", ["attic.*"]),
        ],
        areas=[Area(layer=Layer.BASE, domain="building", assertions=["roof.*"])],
        labelled="model-labelled",
    ),
)
