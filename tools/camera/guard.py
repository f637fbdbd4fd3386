"""A camera's check of the password: Basic (RFC 7617) and digest (RFC 2069, RFC 7616)."""

import base64
import hashlib
import re
import secrets

from .connection import Answer, Request
from .script import Habit, Script

# The comma misleads a client that splits the challenge at each one.
REALM = "Camera, gate 1"
OPAQUE = "5ccc069c"


class Guard:
    """One for each camera, since an HTTP client may answer a challenge on another connection."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._algorithm = "SHA-256" if script.has(Habit.DIGEST_SHA256) else "MD5"
        self._needs_qop = script.has(Habit.DIGEST_QOP, Habit.DIGEST_SHA256)
        self._uses: dict[str, list[str]] = {}  # The counts that came with each nonce.

    def refusal(self, request: Request) -> Answer | None:
        script = self._script
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if script.has(Habit.BASIC):
            right = base64.b64encode(f"{script.user}:{script.password}".encode()).decode()
            return None if (scheme, credentials) == ("Basic", right) else self._challenge()
        if not script.has(Habit.DIGEST) and not self._needs_qop:
            return None
        fields = {name: quoted or bare for name, quoted, bare in re.findall(r'(\w+)=(?:"(.*?)"|([^, ]*))', credentials)}
        if scheme != "Digest" or not self._is_right(request, fields):
            return self._challenge()
        uses = self._uses.get(fields["nonce"])
        if uses is None or (script.has(Habit.STALE_NONCE) and len(uses) >= 2):
            return self._challenge(is_stale=True)
        if self._needs_qop and fields["nc"] in uses:
            return self._challenge()  # A count that repeats is a replay.
        uses.append(fields.get("nc", ""))
        return None

    def _hash(self, *parts: str) -> str:
        return hashlib.new(self._algorithm.replace("-", "").lower(), ":".join(parts).encode()).hexdigest()

    def _is_right(self, request: Request, fields: dict[str, str]) -> bool:
        expected = {"username": self._script.user, "realm": REALM, "uri": request.target}
        salt = ["nonce"]
        if self._needs_qop:
            expected |= {"qop": "auth", "opaque": OPAQUE}
            salt += ["nc", "cnonce", "qop"]
        if any(name not in fields for name in salt) or fields.get("algorithm", "MD5") != self._algorithm:
            return False
        expected["response"] = self._hash(self._hash(self._script.user, REALM, self._script.password),
                                          *(fields[name] for name in salt), self._hash(request.method, request.target))
        return expected.items() <= fields.items()

    def _challenge(self, is_stale: bool = False) -> Answer:
        offers = [f'Basic realm="{REALM}"'] if self._script.has(Habit.BASIC, Habit.OFFERS_BASIC_TOO) else []
        if not self._script.has(Habit.BASIC):
            nonce = secrets.token_hex(12)
            self._uses[nonce] = []
            digest = f'Digest realm="{REALM}", nonce="{nonce}"'
            if self._needs_qop:
                digest += f', qop="auth,auth-int", opaque="{OPAQUE}", algorithm={self._algorithm}'
            offers.append(digest + (", stale=true" if is_stale else ""))
        return Answer("401 Unauthorized", [f"WWW-Authenticate: {offer}" for offer in offers])
