"""Removes secrets from Helm's and the API server's messages, which quote the values that they refuse."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from gpuyard.kube.client import Json
from gpuyard.sandbox.charts.releases import Release

HIDDEN = "[secret]"
_SECRET_KEY = re.compile(r"(password|passphrase|token|(?<!existing)secret|(api|access|secret|private)[-_]?key)$", re.I)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]+(?=@)")
# A shorter secret is hidden only as a whole word, or it would take letters out of other words.
_SHORT = 6


def redact(text: str, release: Release, rendered: Iterable[Json] = ()) -> str:
    """Hides Pulumi's secrets, values under keys like `password`, the data of `rendered` Secrets, and URLs' logins."""
    secrets = {*_scalars(list(release.secrets)), *_under_secret_keys(release.values)}
    for body in rendered:
        secrets.update(_scalars(body.get("stringData")))
        for encoded in _scalars(body.get("data")):
            secrets.add(encoded)
            with suppress(ValueError):
                secrets.add(base64.b64decode(encoded, validate=True).decode())
    forms = {form for secret in secrets if secret.strip() for form in _forms(secret)}
    patterns = [
        re.escape(form) if len(form) >= _SHORT else rf"(?<!\w){re.escape(form)}(?!\w)"
        for form in sorted(forms, key=len, reverse=True)
    ]
    return _LOGIN_IN_URL.sub(HIDDEN, re.sub("|".join(patterns), HIDDEN, text) if patterns else text)


def _forms(secret: str) -> Iterator[str]:
    yield from (secret, secret.strip(), base64.b64encode(secret.encode()).decode())
    yield json.dumps(secret, ensure_ascii=False)[1:-1]


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _under_secret_keys(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _under_secret_keys(item)
    elif isinstance(value, dict):
        # An environment variable has its key under `name`.
        for key, item in (*value.items(), (value.get("name"), value.get("value"))):
            is_secret = _SECRET_KEY.search(str(key)) and not isinstance(item, dict | list)
            yield from _scalars(item) if is_secret else _under_secret_keys(item)
