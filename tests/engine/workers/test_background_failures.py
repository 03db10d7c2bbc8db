"""A failure counts in whichever thread, pool or coroutine of a step it happens."""

import asyncio
import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

import pytest

from seatrial.engine import Base, Scenario, Suite, action, check
from seatrial.engine.workers import background_failures as stray_failures

passes = check("demo.passes")(lambda ctx: ctx.expect(1).equals(1))


def in_executor(work):
    with ThreadPoolExecutor() as pool:
        pool.submit(work)


def in_executor_left_running(work):
    ThreadPoolExecutor().submit(lambda: (time.sleep(0.3), work()))


def in_thread_pool(work):
    with ThreadPool(1) as pool:
        pool.apply_async(work).wait(3)  # a failed expectation ends the pool's thread


def in_unjoined_thread(work):
    threading.Timer(0.3, work).start()


def in_daemon_thread(work):
    threading.Thread(target=lambda: (time.sleep(0.3), work()), daemon=True).start()


def in_forgotten_task(work):
    async def fail():
        work()

    async def main():
        asyncio.ensure_future(fail())  # noqa: RUF006
        await asyncio.sleep(0.01)

    asyncio.run(main())


def in_unawaited_coroutine(work):
    async def fail():
        work()

    fail()


FAILURES = {
    "command": lambda ctx: ctx.target.run(["false"]).succeeded(),
    "expectation": lambda ctx: ctx.expect(1).equals(2),
    "exception": lambda ctx: 1 / 0,
}


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize(
    "way",
    [
        in_executor,
        in_executor_left_running,
        in_thread_pool,
        in_unjoined_thread,
        in_daemon_thread,
        in_forgotten_task,
        in_unawaited_coroutine,
    ],
)
def test_it_fails_the_step_that_started_it(engine, way, failure):
    @check("demo.x")
    def starts(ctx):
        ctx.expect(1).equals(1)
        way(lambda: FAILURES[failure](ctx))

    assert [step.verdict for step in engine.checks(starts, passes).checks] == ["FAIL", "PASS"]


def test_a_failure_that_the_step_has_read_is_its_own_business(engine):
    @check("demo.x")
    def reads(ctx):
        with ThreadPoolExecutor() as pool:
            error = pool.submit(lambda: 1 / 0).exception()
        ctx.expect(type(error).__name__).equals("ZeroDivisionError")

    assert engine.check(reads).verdict == "PASS"


@pytest.mark.parametrize(("daemon", "verdict"), [(True, "PASS"), (False, "FAIL")])
def test_only_a_daemon_thread_without_the_context_may_be_left(engine, monkeypatch, daemon, verdict):
    monkeypatch.setattr(stray_failures, "LONGEST_WAIT", 0.1)

    @check("demo.x")
    def leaves(ctx):
        threading.Thread(target=time.sleep, args=[300], daemon=daemon).start()
        ctx.expect(1).equals(1)

    assert engine.check(leaves).verdict == verdict


@pytest.mark.parametrize(
    ("call", "verdict"),
    [(lambda made: made, "FAIL"), (lambda made: None, "FAIL"), (asyncio.run, "PASS")],
)
def test_a_wrapped_coroutine_passes_only_if_the_wrapper_runs_it(engine, call, verdict):
    async def install(ctx):
        pass

    wrapper = functools.wraps(install)(lambda ctx: call(install(ctx)))
    base = Base("base", actions=[action("demo.installs")(wrapper)])
    scenario = Scenario("demo").base(base).suites(Suite("suite.demo", [passes]))
    assert engine.scenario(scenario).verdict == verdict
