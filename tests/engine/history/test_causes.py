"""Which failures have one cause."""

import pytest

from seatrial.engine.enums import Cause
from seatrial.engine.history.causes import signature_of
from seatrial.engine.history.groups import Failure, group_failures
from seatrial.engine.outcome import Outcome

UNEXPECTED, NO_ANSWER = "it: not as expected", "`tool list` gave no usable answer"


def groups_of(*failures):
    """Each failure is a message, with an observed value and a last error if it has them."""
    made = []
    for number, texts in enumerate(failures):
        message, observed, last_error = (*texts.split(" | "), "", "")[:3]
        outcome = Outcome.failed(Cause.PRODUCT, message, "0", observed)
        signature = signature_of(f"box-{number}", f"check.{number}", outcome, last_error)
        made.append(Failure(f"box-{number}", f"check.{number}", number, signature, outcome))
    return group_failures(made)


@pytest.mark.parametrize(
    ("summary", "failures"),
    [
        (
            "Connection refused",
            [
                f"{NO_ANSWER} | exit 1\nError: connect\n ╰─▶ Connection refused (os error 111)",
                'the health: not as expected | ["down (exit 1\\nconnect ECONNREFUSED ::1:80)"]',
                "the exit code: not as expected | 7 | exit 7\ncurl: (7) Failed to connect to "
                "localhost port 4001 after 0 ms: Couldn't connect to server",
                "it crashed: ConnectionRefusedError: [Errno 111] Connection refused",
                "GET http://127.0.0.1:50123/v1/models: Connection refused",
            ],
        ),
        (
            "HTTP 503 Service Unavailable",
            ["the status: not as expected | 503", "the items: not as expected | [] | HTTP 503"],
        ),
        (
            "Error: cannot open /tmp/tmpabcdefg/a.db",
            [
                f"{NO_ANSWER} | exit 1\nError: cannot open /tmp/tmpabcdefg/a.db\nSee the manual.",
                "the exit code: not as expected | 2 | exit 2\nError: cannot open ~/state/b.db",
            ],
        ),
        (
            "sandbox sb-2c04acfa1b of box-0 is stuck at localhost:8080 after 1.5s",
            [
                "sandbox sb-2c04acfa1b of box-0 is stuck at localhost:8080 after 1.5s",
                "sandbox sb-deadbeefab of box-1 is stuck at 127.0.0.1:23824 after 12s",
            ],
        ),
        (
            "the database is locked",
            [
                "cannot list the orders: the database is locked",
                f"{NO_ANSWER} | exit 1\nError: saving cart 12: the database is locked",
                "the login failed | the database is locked",
            ],
        ),
        (
            "job 123e4567-e89b-12d3-a456-426614174000 died at 2026-03-01T02:00:11Z",
            [
                "job 123e4567-e89b-12d3-a456-426614174000 died at 2026-03-01T02:00:11Z",
                "job abcdefab-cdef-abcd-efab-cdefabcdefab died at 2026-03-02T12:10:59.123Z",
            ],
        ),
    ],
)
def test_one_cause_is_one_group_that_its_root_message_leads(summary, failures):
    assert [group.summary for group in groups_of(*failures)] == [summary]


@pytest.mark.parametrize(
    "failures",
    [
        ["the exit code: not as expected | 1", "the exit code: not as expected | 1"],
        [f"{NO_ANSWER} | exit 1, no output", f"{NO_ANSWER} | exit 1, no output"],
        ["the service said HTTP 401", "the service said HTTP 404"],
        ["the status: not as expected | 401", "the status: not as expected | 500"],
        ["db.example.com:5432: connection refused", "https://api.example.com: connection refused"],
        ["Connection refused", "No space left on device"],
        [f"{UNEXPECTED} | Error: no such table", f"{UNEXPECTED} | Error: disk quota exceeded"],
        ["assert result.exit_code == 0 | 3", "assert result.exit_code == 0 | 3"],
        ["config: No such file or directory", "model: No such file or directory"],
        ["the s3 test broke", "the ec2 test broke"],
        ["the key is in the log", "the key is in the config"],
    ],
)
def test_different_causes_stay_apart(failures):
    assert len(groups_of(*failures)) == 2


def test_an_error_that_the_check_expected_is_not_the_cause():
    outcome = Outcome.failed(
        Cause.PRODUCT, UNEXPECTED, "Connection refused twice", "Connection refused"
    )
    assert not signature_of("box", "check", outcome).is_outage


def test_a_warning_of_a_command_that_succeeded_is_not_the_cause():
    message = "backup exited 0, but its effect on backups is missing"
    [group] = groups_of(f"{message} | backups: 3\nexit 0\nWarning: ping: connection refused")
    assert group.summary == message
