"""Reports what a host altered or dropped: a loss fails the check, and a harmless change warns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...engine import Context


@dataclass(frozen=True)
class Finding:
    """One change, in full sentences, with what the author can do about it."""

    text: str
    breaks: bool = False
    """Whether the extension cannot work as its author meant."""


def report(ctx: Context, findings: Iterable[Finding], what: str) -> None:
    """Warn of each harmless finding, and fail if any is not."""
    distinct = list(dict.fromkeys(findings))
    for finding in distinct:
        if not finding.breaks:
            ctx.warn(finding.text)
    losses = [finding.text for finding in distinct if finding.breaks]
    if losses:
        ctx.fail(" ".join(losses), expected=f"no loss of {what}")
    ctx.expect(losses, f"the losses of {what}").is_empty()


def listed(names: Iterable[str], most: int = 6) -> str:
    """Join names as in "`a`, `b` and 3 more"."""
    quoted: Sequence[str] = [f"`{name}`" for name in dict.fromkeys(names)]
    if quoted[most + 1 :]:
        quoted = [*quoted[:most], f"{len(quoted) - most} more"]
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))
