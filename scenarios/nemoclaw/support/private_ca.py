"""A certificate authority that the sandbox trusts, so that it can reach our HTTPS endpoint.

NemoClaw builds an authority into the sandbox's image, so it must be given at onboarding.
"""

from dataclasses import dataclass

from ....engine import Context
from .endpoints import bridge_addresses

TRUSTED = "private-ca"
"""The axis `trusts` of a profile whose onboarding is given the authority."""

_BUNDLE = "NEMOCLAW_CORPORATE_CA_BUNDLE"


@dataclass(frozen=True)
class PrivateCa:
    """The host's address that the authority has certified, and the folder with the PEM files."""

    address: str
    folder: str

    @property
    def bundle_file(self) -> str:
        """The authorities that the sandbox trusts."""
        return f"{self.folder}/authorities.pem"

    @property
    def server_file(self) -> str:
        """The server's key and certificate."""
        return f"{self.folder}/server.pem"


def private_ca_env(ctx: Context) -> dict[str, str]:
    """Variables for onboarding, if the profile has the axis. The first call makes the files."""
    if ctx.axes.get("trusts") != TRUSTED:
        return {}
    ca = ctx.shared_if_any(PrivateCa) or _create(ctx)
    return {_BUNDLE: ca.bundle_file, "NEMOCLAW_CORPORATE_CA_IMPORT": "1"} if ca else {}


def _create(ctx: Context) -> PrivateCa | None:
    from ....clients.wire.tls import issue_certificates

    if not (addresses := bridge_addresses(ctx)):
        return None
    ca, issued = PrivateCa(addresses[0], f"{ctx.scratch()}/tls"), issue_certificates(addresses[0])
    # NemoClaw takes only one bundle, and the user's proxy may need the one named in `pass_env`.
    named = ctx.target.environment.get(_BUNDLE)
    theirs = (ctx.target.read_text(named) if named else "") or ""
    ctx.target.write_file(ca.bundle_file, (issued.authority + theirs).encode())
    ctx.target.write_file(ca.server_file, issued.server.encode())
    ctx.share(ca, lasting=True)
    return ca
