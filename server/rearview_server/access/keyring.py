"""Tells who a caller is, from its authorization header."""

import logging
import math
from hmac import compare_digest

from rearview.v1.access_pb2 import ApiKey
from rearview_server.access.allowance import Allowance
from rearview_server.access.caller import Caller, key_refused
from rearview_server.access.grants import EVERYTHING, Grants
from rearview_server.access.key_secrets import hash_of, id_in
from rearview_server.clock import micros_of
from rearview_server.settings import Settings
from rearview_server.storage.api_keys import KeyStore

log = logging.getLogger(__name__)

_NO_KEY = "the server needs an API key: send it as 'authorization: Bearer KEY'"
_UNKNOWN = "the API key is not one of this server's"
_REVOKED = "the API key has been revoked"


class Keyring:
    """For the event loop alone."""

    def __init__(self, store: KeyStore, settings: Settings) -> None:
        self.store, self._settings = store, settings
        self._anonymous = Caller("anonymous", EVERYTHING, Allowance(0))
        self._administrator = Caller("administrator", EVERYTHING, Allowance(0))
        self._administrator_hash = _administrator_hash(store, settings.api_key.strip())
        self._seen: dict[str, tuple[bytes, Caller]] = {}
        self.needs_key = bool(settings.api_key) or next(store.records(), None) is not None

    def identify(self, authorization: str) -> Caller:
        if not self.needs_key:
            return self._anonymous
        scheme, _, secret = authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise key_refused(_NO_KEY)
        digest = hash_of(secret)
        if compare_digest(digest, self._administrator_hash):
            return self._administrator
        key_id = id_in(secret)
        known = (self._seen.get(key_id) or self._load(key_id)) if key_id else None
        if known is None or not compare_digest(digest, known[0]):
            raise key_refused(_UNKNOWN)
        known[1].check_key()
        return known[1]

    def may_be_new(self, authorization: str) -> bool:
        """Whether it has the form of a key that another node could just have made."""
        key_id = id_in(authorization.strip().rpartition(" ")[2])
        return key_id is not None and key_id not in self._seen and not self.store.get(key_id)

    def notice(self, key_id: str) -> None:
        """Call it when the store may have gained or revoked this key."""
        if (record := self.store.get(key_id)) is None:
            if key_id in self._seen:  # The database was restored to before it was made.
                self._seen.pop(key_id)[1].shut_out(_UNKNOWN)
            return
        if not self.needs_key:
            self.needs_key = True
            self._anonymous.shut_out(_NO_KEY)
        if record.key.HasField("revoke_time") and key_id in self._seen:
            self._seen[key_id][1].shut_out(_REVOKED)

    def _load(self, key_id: str) -> tuple[bytes, Caller] | None:
        if (record := self.store.get(key_id)) is None:
            return None
        self._seen[key_id] = record.secret_hash, _caller_with(record.key, self._settings)
        return self._seen[key_id]


def _caller_with(key: ApiKey, settings: Settings) -> Caller:
    grants = Grants(key.grants)
    if grants.administer_server:
        allowance = Allowance(key.calls_per_second)
    elif key.HasField("calls_per_second"):
        allowance = Allowance(key.calls_per_second, settings)
    else:
        allowance = Allowance(settings.key_calls_per_second, settings)
    expiry = micros_of(key.expire_time) if key.HasField("expire_time") else math.inf
    caller = Caller(key.id, grants, allowance, expiry)
    if key.HasField("revoke_time"):
        caller.shut_out(_REVOKED)
    return caller


def _administrator_hash(store: KeyStore, secret: str) -> bytes:
    """Clients read the same variable, so a shell may hand the server a tenant's key."""
    key_id = id_in(secret)
    if key_id is not None and store.get(key_id) is not None:
        log.warning(
            "REARVIEW_API_KEY or --api-key holds the stored key %s, which keeps its own grants."
            " For an administrator's key, set another value",
            key_id,
        )
        return b""
    return hash_of(secret) if secret else b""
