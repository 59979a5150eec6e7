"""Where an archive is, whom to trust for it, and the secret that lets us in."""

import base64
import ipaddress
import math
import os
import re
import ssl
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from cad.errors import CadError, SettingsError

TOKEN, USER, PASSWORD = "CAD_PACS_TOKEN", "CAD_PACS_USER", "CAD_PACS_PASSWORD"
HOW_TO_SIGN_IN = f"{TOKEN}, or {USER} and {PASSWORD}"
TIMEOUT_S = 120.0  # an archive may first have to fetch an old study from slower storage
_EXAMPLE = "https://pacs.example.org/dicom-web"


class ArchiveError(CadError):
    """The archive cannot be used, so that the command must stop."""


class ItemError(ArchiveError):
    """The archive failed one request, and may yet answer others.

    Attributes:
        status: The HTTP status, if that was the fault.
    """

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def require_client() -> None:
    """Refuse at once if the extra ``pacs`` is not installed."""
    if find_spec("dicomweb_client") is None:
        raise SettingsError(
            "Talking to an archive needs dicomweb-client. Install it with: "
            'pip install "mammo-cad[pacs]"'
        )


@dataclass(frozen=True)
class Access:
    """How to reach an archive.

    Attributes:
        url: Its DICOMweb root, which holds no secret and may be shown.
        ca_file: The certificates of the authorities to trust, in place of the public ones.
        timeout_s: How long it may stay silent.
        authorization: The value of that header, which is never shown.
    """

    url: str
    ca_file: Path | None
    timeout_s: float
    authorization: str = field(repr=False)

    @classmethod
    def to(cls, url: str, ca_file: str | os.PathLike[str] | None, timeout_s: float) -> "Access":
        """Check the settings, and take the secret from the environment."""
        if not 0 < timeout_s < math.inf:
            raise SettingsError(f"--timeout is {timeout_s:g}. Give seconds, more than 0.")
        authority = ca_file or os.environ.get("REQUESTS_CA_BUNDLE")
        return cls(_root(url), _authority(authority), timeout_s, _authorization())

    @property
    def is_local(self) -> bool:
        """Whether the archive is on this machine."""
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def is_encrypted(self) -> bool:
        """Whether the connection uses TLS."""
        return self.url.startswith("https:")

    @property
    def warnings(self) -> list[str]:
        """What the user should know before anything is sent."""
        if self.is_encrypted or self.is_local:
            return []
        what = "Patients' data and your secret" if self.authorization else "Patients' data"
        return [f"{what} cross the network unencrypted. Use https:// if the archive offers it."]


def _root(url: str) -> str:
    """A wrong address is never repeated, since it may hold a secret."""
    if re.search(r"[@?#]", url):
        raise SettingsError(
            "The archive's address must hold no name, password or query, which other users of "
            f"this machine could see. Give its DICOMweb root alone, and set {HOW_TO_SIGN_IN}."
        )
    try:
        parts = urlsplit(url.strip())
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or re.search(r"\s", parts.netloc):
        raise SettingsError(f"The archive's address is no DICOMweb root. Give one like {_EXAMPLE}")
    return parts.geturl().rstrip("/").removesuffix("/studies")


def _authority(file: str | os.PathLike[str] | None) -> Path | None:
    if not file:
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except OSError as error:
        cause = "holds no certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise SettingsError(
            f"{file}: {cause}. Give --ca-file your hospital's authority as a PEM file, which "
            "begins with -----BEGIN CERTIFICATE-----."
        ) from error
    return Path(file).absolute()


def _authorization() -> str:
    token, user = (os.environ.get(name, "").strip() for name in (TOKEN, USER))
    password = os.environ.get(PASSWORD, "").rstrip("\r\n")
    if token and (user or password):
        raise SettingsError(f"Both a token and a password are set. Set {HOW_TO_SIGN_IN}, not both.")
    if password and not user:
        raise SettingsError(f"{PASSWORD} is set, and {USER} is not. Set both.")
    if user:
        return f"Basic {base64.b64encode(os.fsencode(f'{user}:{password}')).decode()}"
    token = re.sub(r"(?i)^bearer +", "", token)
    if not re.fullmatch(r"[!-~]*", token):
        raise SettingsError(f"{TOKEN} holds a space, a line break or an accent. Copy it again.")
    return token and f"Bearer {token}"
