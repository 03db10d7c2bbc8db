"""`bundle`: one run as a redacted archive, to attach to a bug report."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from ...errors import UsageError
from ...files import jsonl
from ...files.archives import write_archive
from ...files.ownership import REPORTS
from ...history.groups import failure_groups
from ...journal.reader import has_live_process, read_run
from ...journal.run_order import ORDER_FILE
from ...journal.writer import FILE_NAME
from ...machine.environment import variables_of
from ...redaction.redactor import Redactor
from ...reports.issue import bug_report
from ...reports.writer import report_files, stored_parity
from ..request import Request
from .prune import OldRun, plan_removal


@dataclass
class Bundle:
    """An archive that was written."""

    path: Path
    files: int = 0
    left_out: list[str] = field(default_factory=list[str])
    """The files of the run's folder that seatrial did not write, or that are not text."""


def write_bundle(request: Request, folder: Path, path: Path) -> Bundle:
    """Archive the run in this folder, with its evidence, its reports and a bug report.

    All of it was redacted when it was recorded. The secrets of this shell are masked as well.
    """
    if has_live_process(folder):
        raise UsageError(f"The run {folder.name} is still going. Wait for it to end.")
    bundle, redactor = Bundle(path), _redactor(request)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".seatrial-") as scratch:
            with (draft := Path(scratch, "bundle")).open("wb") as file:
                write_archive(file, path.name, _members(folder, Path(scratch), redactor, bundle))
            draft.chmod(0o600)
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return bundle


def _members(
    folder: Path, scratch: Path, redactor: Redactor, bundle: Bundle
) -> Iterator[tuple[str, bytes]]:
    """The reports are made anew from the masked copies, since each escapes text in its own way."""
    files, copy = plan_removal(OldRun(folder)), scratch / "run"
    bundle.left_out += map(str, files.foreign)
    for path in files.ours:
        if (folder / path).is_dir() or str(path) in (*REPORTS, ORDER_FILE):
            continue
        if (text := _masked_file(folder / path, redactor)) is None:
            bundle.left_out.append(str(path))
            continue
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(text.encode(errors="replace"))
    run = read_run(copy)
    reports = report_files(run, copy, stored_parity(folder))
    if groups := failure_groups(run):
        reports["issue.md"] = bug_report(run, groups)
    for name, text in reports.items():
        (copy / name).write_bytes(text.encode(errors="replace"))
    for path in sorted(path for path in copy.rglob("*") if path.is_file()):
        bundle.files += 1
        yield f"runs/{run.id}/{path.relative_to(copy)}", path.read_bytes()


def _masked_file(path: Path, redactor: Redactor) -> str | None:
    """None if it is not text. JSON is masked value by value, so that it stays JSON."""
    if path.name == FILE_NAME:
        records = (_masked(record, redactor) for _, record in jsonl.LineReader(path).new_records())
        return "".join(f"{json.dumps(record)}\n" for record in records)
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        return None
    if path.suffix != ".json":
        return redactor.redact(text)
    try:
        return json.dumps(_masked(json.loads(text), redactor), indent=2) + "\n"
    except (ValueError, RecursionError):
        return redactor.redact(text)


def _masked(value: object, redactor: Redactor) -> object:
    """Only known secrets are masked, since the IDs and links in a journal must stay whole."""
    if isinstance(value, dict):
        items = cast(dict[str, object], value).items()
        return {_masked(key, redactor): _masked(item, redactor) for key, item in items}
    if isinstance(value, list):
        return [_masked(item, redactor) for item in cast(list[object], value)]
    if isinstance(value, str) and redactor.secrets.spans(value):
        return redactor.redact(value)
    return value


def _redactor(request: Request) -> Redactor:
    catalog = request.catalog
    redactor = Redactor(host for pack in catalog.packs.values() for host in pack.public_hosts)
    redactor.learn_secrets(os.environ)
    for secret in map(catalog.secret, catalog.secret_names()):
        for name in variables_of(secret, request.settings.secrets):
            redactor.secrets.add(name, os.environ.get(name, "").strip())
    return redactor
