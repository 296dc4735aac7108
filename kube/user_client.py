"""A client that starts quickly, for the commands that people run all day.

Importing the official client takes as long as five calls of kubectl, so this one reads the kubeconfig by itself.
"""

import json
import os
import shutil
import ssl
import subprocess
import tempfile
import threading
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from urllib3 import PoolManager, ProxyManager, Retry

from gpuyard.kube.client import PARALLEL_REQUESTS, Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.kube.kubeconfig import Context

_CONNECT_SECONDS, _READ_SECONDS = 5, 60
_RENEW_EARLY_SECONDS = 30
_KUBELOGIN = "kubectl-oidc_login"
"""The plugin that `kubectl oidc-login` would run. It works without kubectl."""


class UserClient(KubeClient):
    """Logs in as a kubeconfig context says: with a token, a client certificate, or a command that prints either."""

    def __init__(self, context: Context) -> None:
        self._context, self._logging_in = context, threading.Lock()
        self._issued: Json = {}
        if not (host := str(context.cluster.get("server", "")).rstrip("/")):
            raise ApiError(f"The kubeconfig context {context.name} names no server.")
        try:
            self.tls = self._tls()
        except (OSError, TypeError, ValueError) as error:
            raise ApiError(
                f"Could not use the certificates of the kubeconfig context {context.name}: {error}"
            ) from None
        self.server_name: str | None = context.cluster.get("tls-server-name")
        self.proxy: str | None = context.cluster.get("proxy-url") or _proxy_for(host)
        # A create that is sent twice fails with a conflict, which is better than a second Job.
        retries = Retry(2, backoff_factor=0.25, status_forcelist=(429, 502, 504), raise_on_status=False)
        options: Json = {"maxsize": 2 * PARALLEL_REQUESTS, "retries": retries}
        if host.startswith("https:"):
            options |= {"ssl_context": self.tls, "server_hostname": self.server_name}
            options |= {} if self.tls.check_hostname else {"cert_reqs": "CERT_NONE"}
        pool = ProxyManager(self.proxy, **options) if self.proxy else PoolManager(**options)
        self._use(host, pool, _READ_SECONDS, None, _CONNECT_SECONDS)

    def headers(self) -> list[tuple[str, str]]:
        user = self._context.user
        token = user.get("token") or user.get("auth-provider", {}).get("config", {}).get("id-token")
        if not token and user.get("tokenFile"):
            try:
                token = Path(user["tokenFile"]).read_text(encoding="ascii", errors="replace").strip()
            except OSError as error:
                raise ApiError(
                    f"The kubeconfig's tokenFile {error.filename} cannot be read: {error.strerror}."
                ) from None
        token = token or self._credential().get("token")
        headers = [
            ("User-Agent", "gpuyard"),
            ("Accept-Encoding", "gzip"),
            ("Authorization", token and f"Bearer {token}"),
        ]
        headers += [
            ("Impersonate-User", user.get("as")),
            *(("Impersonate-Group", g) for g in user.get("as-groups") or ()),
        ]
        return [(name, str(value)) for name, value in headers if value]

    def _tls(self) -> ssl.SSLContext:
        cluster, user = self._context.cluster, self._context.user
        authority = _pem(cluster, "certificate-authority")
        tls = ssl.create_default_context(cadata=authority)
        # As in kubectl: many clusters' certificates lack the extensions that strict checking asks for.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if cluster.get("insecure-skip-tls-verify"):
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        issued = self._credential()
        certificate = _pem(user, "client-certificate") or issued.get("clientCertificateData")
        if certificate:
            with _private_file(f"{certificate}\n{_pem(user, 'client-key') or issued.get('clientKeyData')}") as file:
                tls.load_cert_chain(file)
        return tls

    def _credential(self) -> Json:
        """What the login command printed, which is run again when that expires. Empty if there is no such command."""
        if not (plugin := self._context.user.get("exec")):
            return {}
        with self._logging_in:
            expiry = self._issued.get("expirationTimestamp")
            if not self._issued or (expiry and _seconds_until(expiry) < _RENEW_EARLY_SECONDS):
                self._issued = _log_in(plugin)
            return self._issued


def _seconds_until(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp() - time.time()


def _proxy_for(host: str) -> str | None:
    """The proxy that the environment names for the server. As in kubectl, loopback never has one."""
    address = urlsplit(host)
    proxy = os.environ.get(f"{address.scheme.upper()}_PROXY") or os.environ.get(f"{address.scheme}_proxy")
    if not proxy or address.hostname in ("localhost", "127.0.0.1", "::1"):
        return None
    from requests.utils import should_bypass_proxies  # unlike urllib, it knows the ranges in NO_PROXY

    return None if should_bypass_proxies(host, None) else proxy if "://" in proxy else f"http://{proxy}"


def _pem(section: Json, key: str) -> str | None:
    """The PEM text that a kubeconfig holds under `KEY-data`, or in the file that `KEY` names."""
    if data := section.get(f"{key}-data"):
        return b64decode(data).decode("ascii")
    return Path(section[key]).read_text(encoding="ascii") if section.get(key) else None


@contextmanager
def _private_file(text: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "client.pem")).write_text(text, encoding="ascii")
        yield str(file)


def _log_in(plugin: Json) -> Json:
    """Runs a kubeconfig's exec plugin. It keeps standard error and input, through which it may ask its user."""
    command = [str(plugin.get("command")), *map(str, plugin.get("args") or ())]
    if command[:2] == ["kubectl", "oidc-login"] and shutil.which(_KUBELOGIN):
        command[:2] = [_KUBELOGIN]
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": {"interactive": os.isatty(0)}}
    variables = {each["name"]: each["value"] for each in plugin.get("env") or ()}
    variables["KUBERNETES_EXEC_INFO"] = json.dumps(request)
    try:
        source = None if os.isatty(0) else subprocess.DEVNULL
        output = subprocess.check_output(command, env=os.environ | variables, stdin=source)
        status: Json = dict(json.loads(output)["status"])
    except OSError as error:
        raise ApiError(f"The kubeconfig logs in with `{command[0]}`, which cannot be run: {error.strerror}.") from None
    except subprocess.CalledProcessError as error:
        raise ApiError(f"Could not log in: `{' '.join(command[:3])}` exited with {error.returncode}.") from None
    except (LookupError, TypeError, ValueError):
        raise ApiError(f"Could not log in: `{' '.join(command[:3])}` printed no credential.") from None
    return status
