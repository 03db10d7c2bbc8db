from pathlib import Path

import pytest

from seatrial.console.request import Request
from testers import VIEWER


@pytest.fixture
def viewer(engine, operator, monkeypatch):
    """A request that has the small checklist, as the operator would make it."""
    monkeypatch.chdir(operator.folder)
    return Request(packs=[Path(operator.write("viewer.py", VIEWER))])


@pytest.fixture
def hosts(engine, operator, monkeypatch):
    monkeypatch.chdir(operator.folder)
    return Request()
