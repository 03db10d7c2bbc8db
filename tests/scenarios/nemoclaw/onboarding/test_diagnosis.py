"""Why an onboarding failed, and who is blamed."""

from types import SimpleNamespace

import pytest

from seatrial.engine import CommandResult
from seatrial.scenarios.nemoclaw.onboarding.diagnosis import fail_if_offline, summarize_failure

NO_REGISTRY = '    Error response from daemon: Get "https://r.example/v2/": dial tcp: no route\n'


def failed(output):
    return CommandResult(("nemoclaw", "onboard"), 1, b"", output.encode())


def test_the_summary_has_the_cause_as_well_as_the_closing_advice():
    summary = summarize_failure(failed("  ✗ No space left.\n    on /var\n" + "  Try this.\n" * 20))
    assert summary.startswith("exit 1\n  ✗ No space left.\n    on /var\n...\n  Try this.")


@pytest.mark.parametrize(
    ("output", "causes"),
    [
        ("  ✗ Host DNS resolution failed (could not resolve a.example).", ["external"]),
        (f"  ✗ The image could not be pulled.\n{NO_REGISTRY}", ["external"]),
        (f"  ⚠ The probe was inconclusive.\n{NO_REGISTRY}  ✗ Invalid NVIDIA API key.", []),
        ("  Error response from daemon: manifest unknown", []),
    ],
)
def test_a_missing_network_is_external_unless_it_was_only_a_warning(output, causes):
    found = []
    fail_if_offline(
        SimpleNamespace(fail=lambda _, cause, **__: found.append(cause)), failed(output)
    )
    assert found == causes
