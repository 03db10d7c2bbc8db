"""Opens a run that is in an archive: a bundle, or a CI artifact as it was downloaded."""

import hashlib
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import InputError
from ..files.archives import unpack


def unpacked(archive: Path) -> Path:
    """The folder, in the user's cache, that holds the archive's files."""
    cache = user_cache_path("seatrial") / "bundles"
    try:
        with archive.open("rb") as file:
            folder = cache / hashlib.file_digest(file, "sha256").hexdigest()[:16]
        if not folder.is_dir():
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as draft:
                (files := Path(draft, "files")).mkdir()
                unpack(archive, files)
                files.rename(folder)
    except OSError as error:
        raise InputError(f"{archive}: cannot be unpacked into {cache}: {error.strerror}.") from None
    return folder
