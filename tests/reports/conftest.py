import io
import json
import shutil
import sys
from pathlib import Path

import pytest

from seatrial.console import cli as command_line
from seatrial.console import terminal
from support import Ran

HERE = Path(__file__).parent


@pytest.fixture
def cli(engine, operator, monkeypatch):
    """The command line in this process, which saves a second of imports for each call."""
    monkeypatch.chdir(operator.folder)
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "E2E_CONTEXT_DIR", "E2E_SUITE_FILTER"):
        monkeypatch.delenv(name, raising=False)
    # These would change how pytest itself exits.
    monkeypatch.setattr(command_line, "exit_with", sys.exit)
    monkeypatch.setattr(command_line, "keep_packs_from_exiting", lambda: None)

    def call(*arguments, **env):
        streams = {1: io.StringIO(), 2: io.StringIO()}
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(terminal, "_copy_of", lambda number: terminal.Terminal(streams[number]))
            patch.setattr(command_line, "open_output", streams.get)
            patch.setattr("sys.stdout", streams[1])
            patch.setattr("sys.stderr", streams[2])
            patch.setattr("sys.argv", ["seatrial", *map(str, arguments)])
            for name, value in {"SEATRIAL_DEBUG": "1", **env}.items():
                patch.setenv(name, value)
            command_line.main()
        ran = Ran(ended.value.code, streams[1].getvalue(), streams[2].getvalue(), operator.out)
        assert "Traceback" not in ran.stderr, ran.stderr
        return ran

    return call


class Shop:
    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder
        self.pack = HERE / "shop_pack.py"
        self.map = Path(shutil.copy(HERE / "shop_map.yaml", folder / "map.yaml"))

    def __call__(self, *arguments, **env):
        return self.cli(*arguments, "--pack", self.pack, **env)

    def run(self, *arguments, env=None, **state):
        """Returns what the command did, with `id` set to its run's."""
        (self.folder / "shop.json").write_text(json.dumps(state))
        ran = self("run", *(arguments or ["town__staffed"]), "--headless", **(env or {}))
        assert ran.code != 2, ran.stderr
        ran.id = ran.result["run_id"]
        return ran

    def coverage(self, *arguments):
        return json.loads(self("coverage", "--json", *arguments).stdout)


@pytest.fixture
def shop(cli, operator):
    return Shop(cli, operator.folder)
