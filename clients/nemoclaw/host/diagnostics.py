"""What the product says of its own health: `doctor`, `debug` and the gateway's version."""

import io
import tarfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from ...targets import CommandResult, ProbeError, Target, mutates
from ..fields import Fields
from ..instance import Instance


@dataclass(frozen=True)
class DoctorReport:
    exit_code: int
    status: str
    failures: dict[str, str]
    """The detail of each failed item, by its label."""
    details: dict[str, str]
    """The same for every item."""


class DiagnosticsClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._instance = instance

    def gateway_version(self) -> str:
        argv = ["openshell", "status", "-o", "json", "-g", self._instance.gateway]
        status = self.target.run(argv, timeout=30).succeeded().json()
        return Fields(status, "`openshell status`").need("version", str)

    @mutates  # it restarts a gateway that is down
    def doctor(self, env: Mapping[str, str] | None = None) -> DoctorReport:
        argv = ["nemoclaw", self._instance.sandbox, "doctor", "--json"]
        result = self.target.run(argv, env=env, timeout=300)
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
        """Kept out of the evidence, since it lists the operator's processes and containers."""
        options = ["--quick", "--sandbox", name or self._instance.sandbox, "--output", archive]
        argv = ["nemoclaw", "debug", *options]
        return self.target.run(argv, env=env, timeout=300, keep_output=False)


def unpack(archive: bytes, what: str) -> dict[str, str]:
    """The text of each file in a tar archive, by name. Nothing is written to disk."""
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            return {
                member.name: file.read().decode(errors="replace")
                for member in tar
                if member.isfile() and (file := tar.extractfile(member))
            }
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise ProbeError(f"{what} is no whole tar archive", observed=str(error)) from None
