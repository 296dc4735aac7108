"""The three requests that the reader makes of an S3-compatible store, signed with AWS's Signature Version 4."""

import hashlib
import hmac
import json
import os
import ssl
import threading
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener
from xml.etree import ElementTree

_TIMEOUT = 10
_NO_BODY = hashlib.sha256().hexdigest()
# EKS Pod Identity's keys last for hours, and its agent on the node renews them.
_KEYS_SECONDS = 300


class StoreError(Exception):
    """The store did not answer, or refused."""


class Keys(NamedTuple):
    access: str
    secret: str
    session: str | None = None


class Listed(NamedTuple):
    """One object in a listing."""

    key: str
    size: int
    modified: datetime


def pod_keys() -> Keys:
    """The keys in the environment, or else those of the pod's EKS Pod Identity."""
    if "AWS_ACCESS_KEY_ID" in os.environ:
        return Keys(os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"])
    try:
        token = Path(os.environ["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"]).read_text(encoding="ascii")
        request = Request(os.environ["AWS_CONTAINER_CREDENTIALS_FULL_URI"], headers={"Authorization": token})
        with build_opener(ProxyHandler({})).open(request, timeout=_TIMEOUT) as response:
            answer = json.load(response)
        return Keys(answer["AccessKeyId"], answer["SecretAccessKey"], answer["Token"])
    except (OSError, HTTPException, ValueError, KeyError) as error:
        raise StoreError(f"The reader's pod got no keys from EKS Pod Identity: {error!r}") from error


def signed_headers(method: str, host: str, target: str, region: str, keys: Keys, now: datetime) -> dict[str, str]:
    """The headers of a request with no body. `target` is its encoded path and its sorted, encoded query."""
    path, _, query = target.partition("?")
    moment, scope = f"{now:%Y%m%dT%H%M%SZ}", f"{now:%Y%m%d}/{region}/s3/aws4_request"
    headers = {"host": host, "x-amz-content-sha256": _NO_BODY, "x-amz-date": moment}
    headers |= {"x-amz-security-token": keys.session} if keys.session else {}
    lines, signed = "".join(f"{name}:{value}\n" for name, value in headers.items()), ";".join(headers)
    request = hashlib.sha256(f"{method}\n{path}\n{query}\n{lines}\n{signed}\n{_NO_BODY}".encode()).hexdigest()
    signature = f"AWS4{keys.secret}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{moment}\n{scope}\n{request}"):
        signature = hmac.digest(signature, part.encode(), "sha256")
    login = f"Credential={keys.access}/{scope}, SignedHeaders={signed}, Signature={signature.hex()}"
    return headers | {"authorization": f"AWS4-HMAC-SHA256 {login}"}


class Bucket:
    """One bucket, addressed by path. Threads may share it, and each keeps a connection of its own."""

    def __init__(self, endpoint: str, name: str, region: str) -> None:
        self._endpoint, self._name, self._region = urlsplit(endpoint), name, region
        self._trust, self._thread, self._lock = ssl.create_default_context(), threading.local(), threading.Lock()
        self._keys: tuple[float, Keys] | None = None

    def listing(self, prefix: str, after: str, most: int) -> tuple[list[Listed], bool]:
        """The first objects below `prefix` whose keys sort after `after`, and whether there are more."""
        query = {"list-type": "2", "max-keys": str(most), "prefix": prefix} | ({"start-after": after} if after else {})
        body = self._request("GET", "", query)
        try:
            page = ElementTree.fromstring(body or b"")
            found = [
                [each.findtext(f"{{*}}{field}", "") for field in ("Key", "Size", "LastModified")]
                for each in page.iterfind("{*}Contents")
            ]
            objects = [Listed(key, int(size), datetime.fromisoformat(modified)) for key, size, modified in found]
            more = ("false", "true").index(page.findtext("{*}IsTruncated", ""))
        except (ElementTree.ParseError, ValueError) as error:
            raise StoreError(f"{self._endpoint.geturl()} did not answer as S3 does: {error}") from error
        return objects, bool(more and objects)

    def get(self, key: str) -> bytes | None:
        """The object, or None if it has gone."""
        return self._request("GET", key, {})

    def delete(self, key: str) -> None:
        self._request("DELETE", key, {})

    def _request(self, method: str, key: str, query: Mapping[str, str]) -> bytes | None:
        pairs = "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items()))
        target = f"/{self._name}{quote(f'/{key}') if key else ''}?{pairs}".removesuffix("?")
        # A kept connection may have been closed, and S3 expects its occasional 500 or 503 to be tried again.
        for pause in (0, 0, 0.5):
            time.sleep(pause)
            try:
                status, body = self._send(method, target, raw=bool(key))
            except (OSError, HTTPException) as error:
                problem = f"does not answer: {error}"
                continue
            if status < HTTPStatus.MULTIPLE_CHOICES:
                return body
            if status == HTTPStatus.NOT_FOUND and key:
                return None
            # The rest of the answer may repeat the request's keys.
            code = body.partition(b"<Code>")[2].partition(b"</Code>")[0].decode(errors="replace")
            problem = f"answered {status} {code}".strip()
            if status < HTTPStatus.INTERNAL_SERVER_ERROR:
                break
        raise StoreError(f"The bucket {self._name} at {self._endpoint.geturl()} {problem}")

    def _send(self, method: str, target: str, *, raw: bool) -> tuple[int, bytes]:
        host = self._endpoint.netloc
        if not hasattr(self._thread, "connection"):
            self._thread.connection = (
                HTTPSConnection(host, timeout=_TIMEOUT, context=self._trust)
                if self._endpoint.scheme == "https"
                else HTTPConnection(host, timeout=_TIMEOUT)
            )
        connection: HTTPConnection = self._thread.connection
        headers = signed_headers(method, host, target, self._region, self._current_keys(), datetime.now(UTC))
        try:
            # Some stores would otherwise undo the compression that an object's Content-Encoding names.
            connection.request(method, target, headers=headers | ({"accept-encoding": "gzip"} if raw else {}))
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, HTTPException):
            connection.close()
            raise

    def _current_keys(self) -> Keys:
        with self._lock:
            if not self._keys or time.monotonic() > self._keys[0]:
                self._keys = time.monotonic() + _KEYS_SECONDS, pod_keys()
            return self._keys[1]
