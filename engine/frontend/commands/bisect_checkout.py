"""The git side of `bisect`, in a clone of its own, so that the user's checkout is never touched."""

import os
import subprocess
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...errors import UsageError

_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


@dataclass(frozen=True)
class Checkout:
    """A clone in which `git bisect` chooses the commits."""

    root: Path
    prefix: str
    """The folder within the repository that the user named."""
    good: str
    bad: str

    def switch_to(self, commit: str) -> Path:
        """Check out a commit, with nothing left of an earlier build, and return its folder."""
        git(self.root, "checkout", "--quiet", "--force", "--detach", commit)
        git(self.root, "clean", "--quiet", "-ffdx")
        return self.root / self.prefix

    def subject_of(self, commit: str) -> str:
        return git(self.root, "log", "-1", "--no-show-signature", "--format=%s", commit)

    def start(self) -> None:
        self._bisect("start", "--no-checkout", self.bad, self.good, "--")

    def mark(self, commit: str, judgement: str) -> None:
        """Tell git that a commit is good or bad, or that it must be skipped."""
        self._bisect(judgement, commit)

    @property
    def suspects(self) -> list[str]:
        """The commits that may be the first bad one, newest first."""
        return git(
            self.root, "rev-list", "refs/bisect/bad", "--not", "--glob=refs/bisect/good-*"
        ).split()

    @property
    def next_commit(self) -> str:
        return git(self.root, "rev-parse", "BISECT_HEAD")

    def _bisect(self, *words: str) -> None:
        git(self.root, "bisect", *words, accepted=(0, 2))  # 2: only skipped commits are left


@contextmanager
def own_checkout(repo: Path, good: str, bad: str) -> Generator[Checkout]:
    """Clone a repository for as long as this lasts. Raises `UsageError` for a bad revision."""
    if not repo.is_dir():
        raise UsageError(f"--repo: {repo} is not a folder.")
    source = git(repo, "rev-parse", "--path-format=absolute", "--git-common-dir")
    first, last = _commit(repo, "--good", good), _commit(repo, "--bad", bad)
    if first == last or git(repo, "merge-base", first, last, accepted=(0, 1)) != first:
        raise UsageError(f"--good {good} must be an earlier commit in the history of --bad {bad}.")
    with tempfile.TemporaryDirectory(prefix="seatrial-bisect-", ignore_cleanup_errors=True) as top:
        git(Path(top), "clone", "--quiet", "--shared", "--no-checkout", source, "checkout")
        prefix = git(repo, "rev-parse", "--show-prefix")
        yield Checkout(Path(top, "checkout"), prefix, first, last)


def git(folder: Path, *words: str, accepted: tuple[int, ...] = (0,)) -> str:
    """What a git command prints. No hook runs. Raises `UsageError` if it fails."""
    env = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    argv = ["git", "-C", str(folder), "-c", f"core.hooksPath={os.devnull}", *words]
    try:
        ran = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise UsageError(f"bisect needs git, which cannot be run: {error.strerror}.") from None
    if ran.returncode not in accepted:
        said = (ran.stderr or ran.stdout).decode(errors="replace").strip()
        raise UsageError(f"`git {words[0]}` failed in {folder}: {said}")
    return os.fsdecode(ran.stdout).strip()


def _commit(repo: Path, option: str, revision: str) -> str:
    words = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not (commit := git(repo, *words, accepted=(0, 1))):
        raise UsageError(f"{option}: {repo} has no commit {revision!r}. It may need a `git fetch`.")
    return commit
