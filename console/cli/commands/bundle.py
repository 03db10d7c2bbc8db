"""`seatrial bundle`"""

import shlex
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.errors import UsageError
from ....engine.files.atomic import STDOUT
from ....engine.frontend.commands.bundle import write_bundle
from ....engine.history.runs import find_run, run_folders
from ....engine.reports.tables import list_briefly
from ...output.files import require_writable
from ...output.terminal import Terminal
from .. import options


@click.command("bundle")
@click.argument("run", required=False)
@options.file_option("-o", "--output", help="A .zip or .tar.gz file.  [seatrial-RUN.zip]")
@options.force
@options.project
def command(run: str | None, output: Path | None, force: bool, **given: Any) -> int:
    """Write a run as a redacted archive, which `seatrial open` reads.

    RUN is an ID or a folder. The default is the newest run.

    The archive has the journal, the evidence, the reports and a bug report. `report`, `compare` and
    `triage` read it too, and unpack it into your cache folder. It can hold 2 GiB and 200,000 files.
    """
    request = options.make_request(given)
    out = request.out_folder
    if not (folders := [find_run(run, user_path(run), out)] if run else run_folders(out)):
        raise UsageError(f"There is no run in {out}. Name a run's folder, or give --out.")
    folder = folders[0].resolve()
    path = output or Path(f"seatrial-{folder.name}.zip")
    if path == STDOUT or (path.exists() and not (path.is_file() or path.is_dir())):
        raise UsageError("A bundle is written to a regular file. Name one with -o.")
    require_writable(path, replaceable=force)
    bundle, terminal = write_bundle(request, folder, path), Terminal.stdout()
    terminal.say(f"Wrote {path}, with {bundle.files} files of the run {folder.name}.")
    if bundle.left_out:
        terminal.say(f"Left out, since it cannot be redacted: {list_briefly(bundle.left_out)}")
    terminal.say(f"To read it: seatrial open {shlex.quote(str(path))}")
    return 0
