"""Onboarding's processes are monitored for secrets. If most listings fail, so does the check."""

from itertools import count
from threading import Event

import pytest

from seatrial.clients.targets import LocalTarget, TransportError
from seatrial.engine import check
from seatrial.scenarios.nemoclaw.onboarding.assertions.leaks import not_in_host_arguments
from seatrial.scenarios.nemoclaw.onboarding.run import run_monitored
from seatrial.scenarios.nemoclaw.support.instance import HostBaseline


@pytest.mark.parametrize(("usually_works", "verdict"), [(True, "PASS"), (False, "FAIL")])
def test_most_listings_must_have_worked(engine, monkeypatch, usually_works, verdict):
    calls, enough, listing = count(1), Event(), LocalTarget.processes

    def flaky(target):
        if (call := next(calls)) == 4:
            enough.set()
        if (call == 2) == usually_works:
            raise TransportError("the line dropped")
        return listing(target)

    @check("demo.onboard")
    def onboard(ctx):
        ctx.plant_secret("KEY", "sk-0123456789abcdef0123")
        ctx.share(HostBaseline(None, frozenset()))
        monkeypatch.setattr(LocalTarget, "processes", flaky)
        ended = run_monitored(ctx, lambda: enough.wait(60) and ctx.target.run(["true"]))
        ctx.expect(ended.succeeded).is_true()

    _, monitor = engine.checks(onboard, not_in_host_arguments).checks
    assert monitor.verdict == verdict
    assert ("the line dropped" in str(monitor)) == (verdict == "FAIL")
