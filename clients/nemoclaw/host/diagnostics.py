"""NemoClaw's own diagnostics: `doctor` and `debug`."""

import io
import tarfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from ...targets import CommandResult, ProbeError, mutates
from ..fields import Fields
from ..instance import InstanceClient


@dataclass(frozen=True)
class DoctorReport:
    """The result of `nemoclaw NAME doctor`."""

    exit_code: int
    status: str
    failures: dict[str, str]
    """The detail of each failed item, by its label."""
    details: dict[str, str]
    """The detail of every item, by its label."""


class DiagnosticsClient(InstanceClient):
    """Runs the diagnostic commands."""

    @mutates  # it restarts a gateway that is down
    def doctor(self, env: Mapping[str, str] | None = None) -> DoctorReport:
        """Parse `doctor --json`, whatever its exit code."""
        result = self._nemoclaw("doctor", "--json", env=env, timeout=300)
        report = Fields(result.json(), "`nemoclaw NAME doctor`")
        items = [
            (row.need("label", str), row.need("status", str), row.maybe("detail", str) or "")
            for row in report.rows("checks")
        ]
        return DoctorReport(
            result.exit_code,
            report.need("status", str),
            {label: detail for label, status, detail in items if status == "fail"},
            {label: detail for label, _, detail in items},
        )

    @mutates
    def debug(
        self, archive: str, *, name: str = "", env: Mapping[str, str] | None = None
    ) -> CommandResult:
        """Write a debug archive. The output lists the user's processes, so it is not kept."""
        options = ["--quick", "--sandbox", name or self._instance.sandbox, "--output", archive]
        argv = ["nemoclaw", "debug", *options]
        return self.target.run(argv, env=env, timeout=300, keep_output=False)

    @mutates
    def debug_in_full(self, archive: str, env: Mapping[str, str]) -> CommandResult:
        """Write the full archive for the default sandbox. This also calls NVIDIA's API."""
        argv = ["nemoclaw", "debug", "--output", archive]
        unnamed = {**env, "NEMOCLAW_SANDBOX_NAME": ""}
        return self.target.run(argv, env=unnamed, timeout=600, keep_output=False)


def unpack(archive: bytes, what: str) -> dict[str, str]:
    """The text of each file in a .tar.gz archive, by name. Nothing is written to disk."""
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as tar:
            return {
                member.name: file.read().decode(errors="replace")
                for member in tar
                if member.isfile() and (file := tar.extractfile(member))
            }
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise ProbeError(f"{what} is not a valid tar archive", observed=str(error)) from None
