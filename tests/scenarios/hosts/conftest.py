import os
import sys
import threading
from pathlib import Path

import pytest

from fixtures.model_endpoint import Endpoint
from fixtures.plugin_checkout import write_checkout
from seatrial.engine.frontend.request import Request
from seatrial.engine.runner.run import run_plan


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def checkout(user):
    return write_checkout(user.folder / "Skill Corpus")


@pytest.fixture
def tiny_host(user):
    """Installs it as the user's `hermes`, and gives the file that names its quirk."""
    source = Path(__file__).with_name("tiny_host.py").read_text()
    script, quirk = user.folder / "tiny_host.py", user.folder / "quirk"
    script.write_text(source)
    quirk.touch()
    user.install("hermes", f'exec "{sys.executable}" -S "{script}" "$@"')
    return quirk


@pytest.fixture
def run_case(engine, user, monkeypatch):
    """Runs one scenario in this process, with settings as `--set` takes them."""
    monkeypatch.chdir(user.folder)
    for name in [name for name in os.environ if name.startswith("SKILLSEARCH_E2E_")]:
        monkeypatch.delenv(name)

    def run(scenario, *overrides, **more):
        request = Request(selection=[scenario], overrides=overrides, **more)
        return run_plan(
            request.catalog, plan := request.plan(), request.run_options(plan)
        ).result.scenarios[scenario]

    return run


@pytest.fixture
def user_model(run_case, endpoint, monkeypatch):
    """Names the endpoint as the user's model."""
    for name, value in endpoint.variables.items():
        monkeypatch.setenv(name, value)
