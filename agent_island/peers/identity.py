"""This instance's key and certificate. The key's file is encrypted, and its passphrase a secret."""

import secrets
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from agent_island.core.errors import IslandError
from agent_island.loop.off_loop import off_loop
from agent_island.peers.naming import id_of
from agent_island.store.document import keep_damaged, write_private
from agent_island.store.secrets import LAN_KEY, MissingError, Secrets

IDENTITY_FILE = "identity.pem"
KEY_LIMIT_S = 10.0
# A pinned certificate needs no dates, and a wrong clock must not break a link.
VALID_FROM, VALID_UNTIL = datetime(1960, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)

_making = threading.Lock()  # Discovery may go off and on again while the keyring prompts


@dataclass(frozen=True, slots=True)
class Identity:
    peer_id: str
    path: Path
    passphrase: str = field(repr=False)

    def context(self, *, server: bool) -> ssl.SSLContext:
        """It shows our certificate, and trusts none until it is given one. Raises OSError."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.check_hostname = False
        context.verify_mode = ssl.CERT_REQUIRED
        if server:
            context.num_tickets = 0  # A resumed session would skip the certificates
        context.load_cert_chain(self.path, password=self.passphrase)
        return context

    async def load_context(self, *, server: bool) -> ssl.SSLContext:
        """`context`, called off the loop. Raises IslandError."""
        try:
            return await off_loop(str(self.path), partial(self.context, server=server), KEY_LIMIT_S)
        except OSError as error:
            raise IslandError(
                f"cannot load the keys ({error.strerror}); restart the app"
            ) from error


def stored_id(folder: Path) -> str | None:
    """The ID. It comes from the certificate, which can be read without the passphrase."""
    try:
        pem = (folder / IDENTITY_FILE).read_text("ascii")
        end = pem.index(ssl.PEM_FOOTER) + len(ssl.PEM_FOOTER)
        return id_of(ssl.PEM_cert_to_DER_cert(pem[:end]))
    except (OSError, ValueError):
        return None


def load_identity(folder: Path, kept: Secrets, on_damage: Callable[[str], object]) -> Identity:
    """The identity, made if there is none. Blocks, and raises IslandError."""
    with _making:
        return _load(folder / IDENTITY_FILE, kept, on_damage)


def _load(path: Path, kept: Secrets, on_damage: Callable[[str], object]) -> Identity:
    try:
        passphrase = kept.get(LAN_KEY)
    except MissingError as error:
        if path.exists():  # It may be another keyring, so the key is not given up unasked
            raise IslandError(
                f"the keyring no longer holds the key's passphrase; for a new ID, remove {path}"
            ) from error
        passphrase = None
    if path.exists():
        if passphrase and (identity := _open(path, passphrase)):
            return identity
        on_damage(
            f"{keep_damaged(path)}; this instance has a new ID, so pair each peer with it again"
        )
    if not passphrase:
        passphrase = secrets.token_urlsafe()
        kept.set(LAN_KEY, passphrase)
    certificate, key = _generate(passphrase)
    write_private(path, ssl.DER_cert_to_PEM_cert(certificate).encode() + key)
    return Identity(id_of(certificate), path, passphrase)


def _open(path: Path, passphrase: str) -> Identity | None:
    identity = Identity(stored_id(path.parent) or "", path, passphrase)
    try:
        identity.context(server=False)
    except ssl.SSLError:
        return None
    except OSError as error:
        raise IslandError(f"cannot read {path} ({error.strerror}); fix that") from error
    return identity if identity.peer_id else None


def _generate(passphrase: str) -> tuple[bytes, bytes]:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    # OpenSSL looks a trusted certificate up by its subject, so no two may share one.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, secrets.token_hex(16))])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(VALID_FROM)
        .not_valid_after(VALID_UNTIL)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(serialization.Encoding.DER), key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(passphrase.encode()),
    )
