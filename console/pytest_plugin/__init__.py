"""The pytest plugin. pytest imports this on every start, so it loads the rest only when asked.

`listing` plans the selection in a process of its own, `items` makes a test of each check, and
`runs` follows the `seatrial run` that gives their results. No pack is imported into pytest.
"""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add `--seatrial`."""
    parser.getgroup("seatrial").addoption(
        "--seatrial",
        action="append",
        metavar="SELECTION",
        help="Run these seatrial scenarios, with one test for each check. It takes the words of "
        "`seatrial run`, such as --seatrial 'mine__* --pack mine.py --target local'.",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Load the rest of the plugin if `--seatrial` was given."""
    if config.getoption("seatrial") is not None:
        from .hooks import Hooks

        config.pluginmanager.register(Hooks(config), "seatrial-checks")
