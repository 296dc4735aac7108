"""Starts the real etcd, API server, scheduler and controller manager, on loopback."""

import http.client
import secrets
import ssl
from contextlib import closing

from gpuyard.sandbox import credentials, programs
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.processes import LAZY_GO, Processes, free_port, listening


class ControlPlane:
    """A sandbox's control plane. The constructor writes its credentials, so that clients can start before it is up."""

    certified_addresses: tuple[str, ...] = ("127.0.0.1",)
    """The IP addresses in the API server's certificate."""

    def __init__(self, layout: Layout, processes: Processes, context: str = "sandbox") -> None:
        self._layout, self._processes = layout, processes
        self._token = secrets.token_hex()
        credentials.write_certificates(layout.folder, self.certified_addresses)
        (layout.folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n", encoding="utf-8")
        for path, name in {layout.admin_kubeconfig: "sandbox", layout.kubeconfig: context}.items():
            credentials.write_kubeconfig(path, layout.api_server, layout.ca_certificate, self._token, name)

    def start(self) -> None:
        """Starts all four programs, and returns once a pod can be created."""
        self._start_api_server(self._start_etcd())
        client = {
            "kubeconfig": self._layout.admin_kubeconfig,
            "leader-elect": "false",
            "secure-port": 0,
            "kube-api-qps": 200,
            "kube-api-burst": 400,
        }
        self._start("kube-scheduler", client)
        controllers = {
            # Simulated nodes send no heartbeat.
            "controllers": "*,-node-lifecycle-controller",
            # A PersistentVolumeClaim made just after its volume can miss it, and would wait 15 s for the next pass.
            "pvclaimbinder-sync-period": "1s",
            # As on a real cluster, each controller acts under its own name, which admission policies rely on.
            "use-service-account-credentials": "true",
            "root-ca-file": self._layout.ca_certificate,
            "service-account-private-key-file": self._layout.folder / "server.key",
            # The default is a system folder, which the controller manager would try to create.
            "flex-volume-plugin-dir": self._layout.folder / "volume-plugins",
        }
        self._start("kube-controller-manager", client | controllers)
        self._wait_for("/api/v1/namespaces/default/serviceaccounts/default", "kube-controller-manager")

    def _start_etcd(self) -> str:
        folder, port = self._layout.folder, free_port()
        url = f"https://127.0.0.1:{port}"
        flags: dict[str, object] = {
            "data-dir": folder / "etcd",
            "listen-client-urls": url,
            "advertise-client-urls": url,
            "listen-peer-urls": f"https://127.0.0.1:{free_port()}",
            "unsafe-no-fsync": "true",
            # A lone member has nobody to wait for in its first election.
            "heartbeat-interval": 20,
            "election-timeout": 100,
        }
        for side in ("", "peer-"):
            flags |= {
                f"{side}cert-file": folder / "server.crt",
                f"{side}key-file": folder / "server.key",
                f"{side}trusted-ca-file": self._layout.ca_certificate,
                f"{side}client-cert-auth": "true",
            }
        self._start("etcd", flags)
        self._processes.wait_until(lambda: listening(port), self._layout.log("etcd"))
        return url

    def _start_api_server(self, etcd: str) -> None:
        layout = self._layout
        certificate, key = layout.folder / "server.crt", layout.folder / "server.key"
        flags: dict[str, object] = {
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": layout.ports.api_server,
            "endpoint-reconciler-type": "none",
            # Services get loopback addresses, so that no connection to one leaves this machine.
            "service-cluster-ip-range": "127.96.0.0/16",
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "etcd-servers": etcd,
            "etcd-cafile": layout.ca_certificate,
            "etcd-certfile": certificate,
            "etcd-keyfile": key,
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "token-auth-file": layout.folder / "tokens.csv",
            "authorization-mode": "Node,RBAC",
            "allow-privileged": "true",
            # With this etcd, the cache needs a stream of progress notifications, which takes a sixth of a core.
            "watch-cache": "false",
            "enable-priority-and-fairness": "false",
            # This plugin taints new nodes as not ready, and the controller that would lift the taint is off.
            "disable-admission-plugins": "TaintNodesByCondition",
        }
        if layout.aws:
            webhook = layout.folder / "token-review.kubeconfig"
            credentials.write_kubeconfig(webhook, f"http://127.0.0.1:{layout.ports.token_review}/")
            flags |= {
                "authentication-token-webhook-config-file": webhook,
                "authentication-token-webhook-version": "v1",
                "authentication-token-webhook-cache-ttl": "1s",
                # EKS turns this on: a pod that asks for a device tolerates the taint of that name.
                "enable-admission-plugins": "ExtendedResourceToleration",
            }
        # The API server calls webhooks by their Services' names, which only the proxy can resolve.
        self._start("kube-apiserver", flags, HTTPS_PROXY=f"http://127.0.0.1:{layout.ports.webhook_proxy}")
        self._wait_for("/readyz", "kube-apiserver")

    def _start(self, name: str, flags: dict[str, object], **environment: str) -> None:
        command = [str(programs.program("tools", name)), *(f"--{flag}={value}" for flag, value in flags.items())]
        self._processes.start(command, self._layout.log(name), environment | LAZY_GO)

    def _wait_for(self, path: str, name: str) -> None:
        trust = ssl.create_default_context(cafile=self._layout.ca_certificate)

        def found() -> bool:
            connection = http.client.HTTPSConnection(
                "127.0.0.1", self._layout.ports.api_server, context=trust, timeout=10
            )
            try:
                with closing(connection):
                    connection.request("GET", path, headers={"Authorization": f"Bearer {self._token}"})
                    return connection.getresponse().status == 200
            except (OSError, http.client.HTTPException):
                return False

        self._processes.wait_until(found, self._layout.log(name))
