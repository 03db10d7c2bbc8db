"""The workers of a run agree on a value, whichever of them works it out."""

import os
from contextlib import closing

import pytest

from seatrial.engine.known import Known


@pytest.fixture
def known():
    with closing(Known()) as shared:
        shared.share()
        yield shared


def another_worker_finds(known, value):
    if (worker := os.fork()) == 0:
        try:
            known.get("ref", lambda: value)
        finally:
            os._exit(0)
    os.waitpid(worker, 0)


def test_what_one_worker_found_is_not_looked_up_again(known):
    another_worker_finds(known, "first")
    assert known.get("ref", lambda: pytest.fail("it was looked up again")) == "first"


def test_a_worker_that_loses_the_race_takes_the_winners_value(known):
    def slowly():
        another_worker_finds(known, "first")
        return "moved since"

    assert known.get("ref", slowly) == "first"
