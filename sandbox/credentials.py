"""Writes one sandbox's throwaway certificates and kubeconfigs."""

import base64
import datetime
import ipaddress
import json
from collections.abc import Iterable
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def _certificate(subject: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.datetime.now(datetime.UTC)
    return x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=gpuyard-sandbox-ca"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={subject}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - datetime.timedelta(days=1),
        not_valid_after=now + datetime.timedelta(days=365),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def write_certificates(folder: Path, addresses: Iterable[str]) -> None:
    """Writes ca.crt, and server.crt and server.key for these IP addresses."""
    ca_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    signs_certificates = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=True,
        crl_sign=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    # Python 3.13 refuses a chain that lacks the key usage or the key identifiers.
    authority = (
        _certificate("gpuyard-sandbox-ca", ca_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
    )
    names = [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
    server = (
        _certificate("gpuyard-sandbox", key)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), critical=False)
    )
    pem = serialization.Encoding.PEM
    for name, certificate in {"ca.crt": authority, "server.crt": server}.items():
        (folder / name).write_bytes(certificate.sign(ca_key, hashes.SHA256()).public_bytes(pem))
    (folder / "server.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )


def write_kubeconfig(
    path: Path, server: str, ca: Path | None = None, token: str | None = None, context: str = "sandbox"
) -> None:
    """Writes a kubeconfig with one context, which only its owner can read."""
    trust = {"certificate-authority-data": base64.b64encode(ca.read_bytes()).decode()} if ca else {}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "sandbox", "cluster": {"server": server, **trust}}],
        "users": [{"name": "sandbox", "user": {"token": token} if token else {}}],
        "contexts": [{"name": context, "context": {"cluster": "sandbox", "user": "sandbox"}}],
        "current-context": context,
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(kubeconfig), encoding="utf-8")
