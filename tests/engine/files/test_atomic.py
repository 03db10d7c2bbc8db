"""Every file that a command writes for the user goes through one writer."""

import os
import resource
import subprocess

import pytest

from seatrial.console.output.files import write_capture, write_file
from seatrial.console.tui.settings_file import save_user_settings
from seatrial.engine.errors import InputError, UsageError
from seatrial.engine.frontend.settings import user_file
from support import NEGATIVE, SEATRIAL

WRITERS = {
    "text": lambda path: write_file(path, "new text\n"),
    "settings": lambda _: save_user_settings([], {"theme": "light"}),
}
OLD = 'theme = "dark"\n'


@pytest.fixture
def file(engine):
    user_file().parent.mkdir(parents=True)
    user_file().write_text(OLD)
    return user_file()


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o750])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_keeps_its_mode_and_its_link(file, tmp_path, writer, mode):
    real = file.rename(tmp_path / "real")
    real.chmod(mode)
    file.symlink_to(real)
    WRITERS[writer](file)
    assert file.is_symlink()
    assert real.stat().st_mode & 0o777 == mode
    assert real.read_text() != OLD


@pytest.mark.parametrize("writer", WRITERS)
def test_a_write_that_fails_halfway_leaves_the_old_file(file, writer):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises((InputError, UsageError), match="too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (4, limits[1]))
        try:
            WRITERS[writer](file)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.read_text() == OLD
    assert list(file.parent.iterdir()) == [file]


def test_a_file_that_may_not_be_written_is_not_replaced(file, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write any file
    with pytest.raises(UsageError, match="Permission denied"):
        write_file(file, "new")
    assert file.read_text() == OLD


def test_a_capture_is_private_whatever_it_replaces(file):
    file.chmod(0o644)
    write_capture(file, {})
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_report_to_stdout_is_appended_to_a_redirected_file(user):
    assert user("run", NEGATIVE, "--target", "rehearsal").code == 0
    log = user.folder / user.write("log", "before\n")
    with log.open("a") as stdout:
        command = [SEATRIAL, "report", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=user.folder, env=user.env, stdout=stdout, check=True)
        stdout.write("after\n")
    text = log.read_text()
    assert text.startswith("before\n")
    assert "**PASS**" in text
    assert text.endswith("after\n")
