"""HTTPS for a recording endpoint, with a certificate authority that lasts for one run."""

import socket
import ssl
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from tempfile import NamedTemporaryFile

from ..targets.listener import Serve


@dataclass(frozen=True)
class Certificates:
    """Two PEM texts: an authority's certificate, and a server's key and certificate."""

    authority: str
    server: str = field(repr=False)


def issue_certificates(address: str) -> Certificates:
    """Certify an IP address. The authority's key is dropped, so it can certify nothing else."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    authority_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer, now = x509.Name.from_rfc4514_string("CN=seatrial test authority"), datetime.now(UTC)
    pem = serialization.Encoding.PEM

    def certify(name: x509.Name, key: ec.EllipticCurvePrivateKey, use: x509.ExtensionType) -> str:
        builder = x509.CertificateBuilder(
            issuer_name=issuer,
            subject_name=name,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=365),
        )
        signed = builder.add_extension(use, critical=True).sign(authority_key, hashes.SHA256())
        return signed.public_bytes(pem).decode()

    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
    key = server_key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return Certificates(
        certify(issuer, authority_key, x509.BasicConstraints(ca=True, path_length=0)),
        key.decode() + certify(x509.Name.from_rfc4514_string("CN=seatrial"), server_key, names),
    )


def with_tls(serve: Serve, key_and_certificate: str) -> Serve:
    """Wrap a connection handler, so that it gets each connection after the handshake."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with NamedTemporaryFile("w") as file:  # ssl reads keys only from files
        print(key_and_certificate, file=file, flush=True)
        context.load_cert_chain(file.name)

    def serve_securely(connection: socket.socket) -> None:
        connection.settimeout(30)
        with context.wrap_socket(connection, server_side=True) as secured:
            serve(secured)

    return serve_securely
