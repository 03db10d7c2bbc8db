"""The inside of the sandbox, as the agent's own user sees it."""

from collections.abc import Iterable, Sequence

from ...targets import CommandResult, Target, mutates
from ..instance import Instance
from ..replies import CURL, Reply
from . import search

WRITABLE_FOLDERS = ("/sandbox", "/tmp")
EXEC_OVERHEAD = 15
_EACH_ENVIRONMENT = r"""
for p in /proc/[0-9]*; do
  grep -qs . "$p/environ" && echo "process $(tr '\0\n' '  ' < "$p/cmdline")" && cat "$p/environ"
  echo
done 2>/dev/null
"""


class SandboxClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._instance = instance

    @mutates
    def run(self, argv: Sequence[str], *, stdin: str = "", timeout: int = 60) -> CommandResult:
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
        instance = self._instance
        # Neither ending the local client nor `--timeout` ends the command there; `timeout` does.
        options = ["-g", instance.gateway, "-n", instance.sandbox, "--timeout", str(timeout + 5)]
        limited = ["timeout", "-k", "2", str(timeout), *argv]
        return ["openshell", "sandbox", "exec", *options, "--no-tty", "--", *limited]

    def read_text(self, path: str) -> str:
        """Kept out of the evidence, since an agent's files hold tokens of its own making."""
        return self.observe(["cat", path], log_output=False).succeeded().stdout

    def write_text(self, path: str, text: str) -> None:
        script = 'mkdir -p "${1%/*}" && cat > "$1"'
        self.run(["sh", "-c", script, "sh", path], stdin=text).succeeded()

    def http(self, url: str, *, json: str = "", bearer: str = "", timeout: int = 30) -> Reply:
        """`bearer` is for a placeholder. It is an argument, so it cannot be a secret."""
        sending = ["-H", "Content-Type: application/json", "--data-binary", "@-"] if json else []
        sending += ["-H", f"Authorization: Bearer {bearer}"] if bearer else []
        argv = [*CURL, "--max-time", str(timeout), *sending, url]
        return Reply.from_curl(self.observe(argv, stdin=json, timeout=timeout + 5))

    def environments(self) -> str:
        """A new command's environment. It may not read any other's, even of the same user."""
        return self._dump("env")

    def running_environments(self, container: str) -> str:
        """Read as root, through Docker. Each follows a line of `process` and its arguments."""
        argv = ["docker", "exec", "-u", "0", container, "sh", "-c", _EACH_ENVIRONMENT]
        return self.target.run(argv, keep_output=False).succeeded().stdout.replace("\0", "\n")

    def process_arguments(self) -> str:
        return self._dump("cat /proc/[0-9]*/cmdline 2>/dev/null; true")

    def files_holding(self, fragments: Iterable[str]) -> list[str]:
        """The readable files in the sandbox's writable folders that hold any of these texts."""
        return self._search(search.for_fragments(WRITABLE_FOLDERS), search.as_lines(fragments))

    def files_matching(self, pattern: str, folders: Sequence[str]) -> list[str]:
        return self._search(search.for_pattern(pattern, folders))

    def files_named(self, *names: str) -> list[str]:
        """Below /sandbox, outside packages that ship samples under the same names."""
        tests = [word for name in names for word in ("-o", "-name", name)][1:]
        skipped = ["(", "-name", "node_modules", "-o", "-name", "dist", ")", "-prune"]
        argv = ["find", "/sandbox", *skipped, "-o", "(", *tests, ")", "-print"]
        return self._search(search.finishing(argv))

    def _dump(self, script: str) -> str:
        result = self.observe(["sh", "-c", script], log_output=False).succeeded()
        return result.stdout.replace("\0", "\n")

    def _search(self, argv: Sequence[str], stdin: str = "") -> list[str]:
        return search.paths_found(self.observe(argv, stdin=stdin, timeout=180))
