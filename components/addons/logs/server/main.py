"""Serves `POST /read`, which teams reach through the API server's proxy for Services.

That proxy does not say who is calling, and pods may reach this server without it. So a request holds a short-lived
token of the team's ServiceAccount, which only the team's groups may ask for, and the team is taken from that alone.
"""

import argparse
import json
import logging
import signal
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socket import AF_INET, AF_INET6
from typing import Any

from gpuyard.components.addons.logs.server.s3 import Bucket, StoreError
from gpuyard.components.addons.logs.server.store import BadRequest, Store
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.kube.in_cluster import InClusterClient
from gpuyard.spec.addons import stored_logs as names

_LOG = logging.getLogger("reader")
_TEAM_USER = f"system:serviceaccount:{names.NAMESPACE}:{names.TEAM_ACCOUNT_PREFIX}"
_REQUEST_BYTES = 16384
_PAGES_AT_ONCE = 4
_EXPIRY_SECONDS = 6 * 3600


class Reader(ThreadingHTTPServer):
    """The server. It holds only a few pages in memory at once."""

    request_queue_size = 128

    def __init__(self, address: tuple[str, int], kube: KubeClient, store: Store) -> None:
        self.address_family = AF_INET6 if ":" in address[0] else AF_INET
        super().__init__(address, _Handler)
        self.kube, self.store, self.slots = kube, store, threading.Semaphore(_PAGES_AT_ONCE)

    def team_of(self, token: str) -> str | None:
        """The team whose token this is, if it is one that was made for the reader."""
        review = {"spec": {"token": token, "audiences": [names.AUDIENCE]}}
        status = self.kube.request("POST", "/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]
        user: str = status.get("user", {}).get("username", "")
        valid = status.get("authenticated") and names.AUDIENCE in status.get("audiences", ())
        return user.removeprefix(_TEAM_USER) if valid and user.startswith(_TEAM_USER) else None


class _Handler(BaseHTTPRequestHandler):
    server: Reader
    timeout = 30

    def do_GET(self) -> None:
        self._answer(HTTPStatus.OK if self.path == "/healthz" else HTTPStatus.NOT_FOUND, {})

    def do_POST(self) -> None:
        try:
            token, job, after = self._query()
            if not (team := token and self.server.team_of(token)):
                self._refuse(HTTPStatus.UNAUTHORIZED, "The request has no valid token of a team.")
                return
            with self.server.slots:
                self._answer(HTTPStatus.OK, self.server.store.page(team, job, after))
        except BadRequest as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except StoreError as error:
            self._refuse(HTTPStatus.BAD_GATEWAY, str(error))
        except ApiError as error:
            self._refuse(HTTPStatus.BAD_GATEWAY, f"The reader could not check the token: {error}")

    def _query(self) -> list[str]:
        try:
            length = int(self.headers.get("Content-Length", 0))
            query = json.loads(self.rfile.read(length)) if 0 < length <= _REQUEST_BYTES else {}
            values = [query[key] for key in ("token", "job", "after")]
        except (ValueError, LookupError, TypeError, RecursionError):
            values = [None]
        if self.path != "/read" or not all(isinstance(each, str) for each in values):
            raise BadRequest("Send /read a JSON object with the strings `token`, `job` and `after`.")
        return values

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        _LOG.warning("%s", message)
        self._answer(status, {"message": message})

    def _answer(self, status: HTTPStatus, body: dict[str, Any]) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        with suppress(ConnectionError):  # the caller has gone
            self.end_headers()
            self.wfile.write(data)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Logs nothing: most requests are the kubelet's probes."""


def _expire(store: Store, days: int) -> None:
    while True:
        try:
            deleted = store.expire(datetime.now(UTC) - timedelta(days=days))
            _LOG.info("Deleted %d objects that were older than %d days.", deleted, days)
        except StoreError as error:
            _LOG.warning("Old logs were not deleted. %s", error)
        time.sleep(_EXPIRY_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("endpoint", "bucket", "region", "prefix", "address"):
        parser.add_argument(f"--{option}", required=True)
    parser.add_argument("--account", type=Path, default="/var/run/secrets/kubernetes.io/serviceaccount")
    parser.add_argument("--expire-days", type=int, help="For a bucket that has no lifecycle rule of gpuyard's.")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    # A container's first process ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    def store() -> Store:
        return Store(Bucket(given.endpoint, given.bucket, given.region), given.prefix)

    if given.expire_days:
        # With a store of its own, it never holds up a team's requests.
        threading.Thread(target=_expire, args=(store(), given.expire_days), daemon=True).start()
    Reader((given.address, names.READER_PORT), InClusterClient(given.account), store()).serve_forever()
