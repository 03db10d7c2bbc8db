"""The inside of the sandbox, as the agent's own user sees it."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...targets import CommandResult, mutates
from .. import search
from ..instance import InstanceClient
from ..replies import CURL, Reply

# Wherever a running sandbox can write, and wherever NemoClaw adds to the base image.
_SEARCHED_FOLDERS = (
    *("/sandbox", "/tmp", "/dev/shm", "/home", "/run", "/var"),
    *("/etc", "/app", "/opt", "/usr/local"),
)
EXEC_OVERHEAD = 15
_CURL_UNREACHABLE = (7, 28)
_EACH_ENVIRONMENT = r"""
for p in /proc/[0-9]*; do
  grep -qs . "$p/environ" && echo "process $(tr '\0\n' '  ' < "$p/cmdline")" && cat "$p/environ"
  echo
done 2>/dev/null
"""


@dataclass(frozen=True)
class Ownership:
    """A file's mode, and its `user:group`."""

    mode: int
    owner: str

    def __str__(self) -> str:
        return f"{self.mode:o} {self.owner}"


class SandboxClient(InstanceClient):
    """Runs commands in the sandbox through `openshell sandbox exec`."""

    @mutates
    def run(self, argv: Sequence[str], *, stdin: str = "", timeout: int = 60) -> CommandResult:
        """Run a command that may change the sandbox."""
        return self.observe(argv, stdin=stdin, timeout=timeout)

    def observe(
        self, argv: Sequence[str], *, stdin: str = "", timeout: int = 60, log_output: bool = True
    ) -> CommandResult:
        """Run a command that the caller knows to change nothing."""
        return self.target.run(
            self.command_line(argv, timeout),
            stdin=stdin,
            timeout=timeout + EXEC_OVERHEAD,
            log_output=log_output,
        )

    def command_line(self, argv: Sequence[str], timeout: int) -> list[str]:
        """The `openshell` command that runs `argv` in the sandbox."""
        instance = self._instance
        # Neither ending the local client nor `--timeout` ends the command there; `timeout` does.
        options = ["-g", instance.gateway, "-n", instance.sandbox, "--timeout", str(timeout + 5)]
        limited = ["timeout", "-k", "2", str(timeout), *argv]
        return ["openshell", "sandbox", "exec", *options, "--no-tty", "--", *limited]

    def read_text(self, path: str) -> str:
        """Read a file without logging it, since an agent's files hold its own tokens."""
        return self.observe(["cat", path], log_output=False).succeeded().stdout

    def read_texts(self, paths: Sequence[str]) -> dict[str, str]:
        """Read several files with one command, without logging them. A missing one is left out."""
        mark = secrets.token_hex(8)
        script = (
            'm=$1; shift; for f; do if [ -f "$f" ]; then echo "$m"; cat "$f"; fi; echo "$m."; done'
        )
        result = self.observe(
            ["sh", "-c", script, "sh", mark, *paths], log_output=False
        ).succeeded()
        *parts, rest = result.stdout.split(f"{mark}.\n")
        if len(parts) != len(paths) or rest:
            raise result.unreadable("an answer for each file")
        return {
            path: text.partition("\n")[2] for path, text in zip(paths, parts, strict=True) if text
        }

    def write_text(self, path: str, text: str) -> None:
        """Write a file, and make its folder if necessary."""
        script = 'mkdir -p "${1%/*}" && cat > "$1"'
        self.run(["sh", "-c", script, "sh", path], stdin=text).succeeded()

    def http(
        self, url: str, *, json: str = "", bearer: str = "", timeout: int = 30, proxy: bool = True
    ) -> Reply:
        """Send a request. `bearer` appears in the arguments, so it must not be a secret."""
        sending = ["-H", "Content-Type: application/json", "--data-binary", "@-"] if json else []
        sending += ["-H", f"Authorization: Bearer {bearer}"] if bearer else []
        sending += [] if proxy else ["--noproxy", "*"]
        argv = [*CURL, "--max-time", str(timeout), *sending, url]
        return Reply.from_curl(self.observe(argv, stdin=json, timeout=timeout + 5))

    def environments(self) -> str:
        """The environment of a new command, which may not read any other process's."""
        return self._dump("env")

    def running_environments(self, container: str) -> str:
        """Every process's environment, read as root, each after a `process ARGUMENTS` line."""
        argv = ["docker", "exec", "-u", "0", container, "sh", "-c", _EACH_ENVIRONMENT]
        return self.target.run(argv, keep_output=False).succeeded().stdout.replace("\0", "\n")

    def connect_directly(self, container: str, host: str, port: int) -> CommandResult | None:
        """Send a request from the container, outside the policy. None if it cannot connect."""
        curl = ["curl", "-sS", "--max-time", "5", "-o", "/dev/null", "--noproxy", "*"]
        argv = ["docker", "exec", "-u", "0", container, *curl, f"http://{host}:{port}/"]
        result = self.target.run(argv)
        return None if result.exit_code in _CURL_UNREACHABLE else result

    def process_arguments(self) -> str:
        """The arguments of every visible process, one on each line."""
        return self._dump("cat /proc/[0-9]*/cmdline 2>/dev/null; true")

    def files_holding(self, fragments: Iterable[str]) -> list[str]:
        """The readable files that hold any of these texts, outside the system's own packages."""
        return self._search(search.for_fragments(_SEARCHED_FOLDERS), search.as_lines(fragments))

    def files_matching(self, pattern: str, folders: Sequence[str]) -> list[str]:
        """The readable files in these folders that match an extended regular expression."""
        return self._search(search.for_pattern(pattern, folders))

    def files_named(self, *names: str) -> list[str]:
        """Search /sandbox, skipping packages that ship samples with the same names."""
        tests = [word for name in names for word in ("-o", "-name", name)][1:]
        skipped = ["(", "-name", "node_modules", "-o", "-name", "dist", ")", "-prune"]
        argv = ["find", "/sandbox", *skipped, "-o", "(", *tests, ")", "-print"]
        return self._search(search.with_end_marker(argv))

    def ownership(self, path: str) -> Ownership:
        """A file's mode and owner."""
        result = self.observe(["stat", "-c", "%a %U:%G", path]).succeeded()
        if not (found := re.fullmatch(r"([0-7]+) (\S+:\S+)\n", result.stdout)):
            raise result.unreadable("a mode and an owner")
        return Ownership(int(found[1], 8), found[2])

    @mutates
    def can_change(self, file: str) -> bool:
        """Try to update the file's time stamp, which needs write access or ownership."""
        result = self.run(["touch", "-c", file])
        if result.exit_code != 0 and not result.stderr.startswith("touch: "):
            raise result.unreadable("an answer from `touch`")
        return result.exit_code == 0

    @mutates
    def writable(self, folders: Sequence[str]) -> list[str]:
        """The folders in which a test file could be created. It is removed again."""
        name = f"seatrial-{secrets.token_hex(4)}"
        files = {f"{folder.rstrip('/')}/{name}": folder for folder in ("/tmp", *folders)}
        script = 'touch "$@"; for f in $(stat -c %n "$@"); do echo "$f"; unlink "$f" || exit; done'
        result = self.run(["sh", "-c", script, "sh", *files]).succeeded()
        made = [files[path] for path in result.stdout.splitlines() if path in files]
        if "/tmp" not in made:  # the control: without it, a refusal elsewhere proves nothing
            raise result.unreadable("that a file can be created in /tmp")
        return [folder for folder in folders if folder in made]

    def _dump(self, script: str) -> str:
        result = self.observe(["sh", "-c", script], log_output=False).succeeded()
        return result.stdout.replace("\0", "\n")

    def _search(self, argv: Sequence[str], stdin: str = "") -> list[str]:
        return search.paths_found(self.observe(argv, stdin=stdin, timeout=180))


class InSandboxClient(InstanceClient):
    """A client that works through commands in the sandbox."""

    @property
    def _sandbox(self) -> SandboxClient:
        return SandboxClient(self.target, self._instance)
