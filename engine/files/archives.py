"""Zip and tar archives that hold only regular files."""

import io
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import InputError

MOST_BYTES, MOST_FILES = 2 * 2**30, 200_000
_TAR_SUFFIXES = (".tar.gz", ".tgz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError, RuntimeError)


def write_archive(file: IO[bytes], name: str, members: Iterable[tuple[str, bytes]]) -> None:
    """Write a compressed tar file if `name` ends as one does, and otherwise a zip file."""
    if not name.casefold().endswith(_TAR_SUFFIXES):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
            for path, content in members:
                zipped.writestr(path, content)
        return
    with tarfile.open(name="", mode="w:gz", fileobj=file) as tar:
        for path, content in members:
            about = tarfile.TarInfo(path)
            about.size, about.mtime = len(content), int(time.time())
            tar.addfile(about, io.BytesIO(content))


def is_archive(path: Path) -> bool:
    """Whether this is a regular file that begins as a zip or gzip file does."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(2) in (b"PK", b"\x1f\x8b")
    except OSError:
        return False


def unpack(archive: Path, folder: Path) -> None:
    """Write an archive's regular files into an empty folder. Raises `InputError`."""
    size = 0
    try:
        for number, (name, length, content) in enumerate(_members(archive)):
            if (size := size + length) > MOST_BYTES or number == MOST_FILES:
                limits = f"{MOST_BYTES:,} bytes or {MOST_FILES:,} files"
                raise InputError(f"{archive}: the archive is too large: it holds over {limits}.")
            if (path := PurePosixPath(name)).is_absolute() or ".." in path.parts:
                raise InputError(f"{archive}: {name!r} would be written outside the run's folder.")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with content, (folder / path).open("wb") as file:
                shutil.copyfileobj(content, file)
    except _DAMAGE:
        raise InputError(f"{archive}: the archive is damaged, or was cut short.") from None
    except OSError as error:
        raise InputError(f"{archive}: cannot be unpacked: {error.strerror or error}.") from None


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            files = (member for member in zipped.infolist() if not member.is_dir())
            yield from ((each.filename, each.file_size, zipped.open(each)) for each in files)
        return
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                yield member.name, member.size, content
