"""Small Helm charts of our own, and a repository on loopback that serves them."""

import hashlib
import json
import os
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

from gpuyard.sandbox import programs

RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def write_chart(folder, *templates, version="1.0.0", values=None, files=None, **metadata):
    """Writes a chart.

    Each template is text or an object, in which a string that is one `{{ ... }}` loses its quotes.
    """
    content = {"Chart.yaml": {"apiVersion": "v2", "name": folder.name, "version": version, **metadata}}
    content |= {"values.yaml": values or {}, **(files or {})}
    content |= {f"templates/{index}.yaml": template for index, template in enumerate(templates)}
    for name, each in content.items():
        text = each if isinstance(each, str) else json.dumps(each) if name.endswith(".json") else _yaml(each)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def _yaml(body):
    return yaml.safe_dump(body, width=1000).replace("'{{", "{{").replace("}}'", "}}")


def body(api_version, kind, name, hook=None, **fields):
    annotations = {"annotations": {"helm.sh/hook": hook}} if hook else {}
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **annotations}, **fields}


def pod_spec(container=None, **fields):
    return {
        "containers": [{"name": "app", "image": "app", "securityContext": RESTRICTED, **(container or {})}],
        **fields,
    }


def workload(kind, name, pod=None, hook=None, **fields):
    template = {"metadata": {"labels": {"app": "app"}}, "spec": pod or pod_spec()}
    if kind in ("Job", "CronJob"):
        template["spec"] = template["spec"] | {"restartPolicy": "Never"}
        job = {"template": template}
        spec = job if kind == "Job" else {"schedule": "0 0 * * *", "jobTemplate": {"spec": job}}
        return body("batch/v1", kind, name, hook, spec=spec | fields)
    spec = {"selector": {"matchLabels": {"app": "app"}}, "template": template}
    return body("apps/v1", kind, name, hook, spec=spec | fields)


def widget_crd(group, schema=None):
    """The CRD of a Widget, which has only an integer `size` unless `schema` says otherwise."""
    schema = schema or {"properties": {"size": {"type": "integer"}}}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", **schema}},
    }
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}}
    return body(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{group}", spec=spec | {"versions": [version]}
    )


def packaged(chart, destination):
    command = [programs.program("helm", "helm"), "package", chart, "--destination", destination]
    subprocess.run(command, check=True, capture_output=True)
    return max(destination.glob(f"{chart.name}-*.tgz"), key=os.path.getmtime)


def without_helm_settings(folder):
    """Variables that keep Helm from the developer's repositories and logins, and from any proxy."""
    homes = {f"HELM_{kind}_HOME": str(folder / "helm") for kind in ("CACHE", "CONFIG", "DATA")}
    return homes | {"DOCKER_CONFIG": str(folder / "helm"), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


class Repository:
    """Serves each chart both through index.yaml and as an OCI artifact below /charts."""

    def __init__(self, address):
        self.address, self.files, self.downloads = address, {}, []
        self._index = {}

    def add(self, chart):
        archive, metadata = packaged(chart, chart.parent), yaml.safe_load((chart / "Chart.yaml").read_text())
        self._index.setdefault(chart.name, []).append(metadata | {"urls": [archive.name]})
        self.files["/index.yaml"] = json.dumps({"apiVersion": "v1", "entries": self._index}).encode()
        self.files[f"/{archive.name}"] = archive.read_bytes()
        root = f"/v2/charts/{chart.name}"

        def blob(media_type, content):
            self.files[f"{root}/blobs/{_digest(content)}"] = content
            return {
                "mediaType": f"application/vnd.cncf.helm.{media_type}",
                "digest": _digest(content),
                "size": len(content),
            }

        layers = [blob("chart.content.v1.tar+gzip", archive.read_bytes())]
        config = blob("config.v1+json", json.dumps(metadata).encode())
        manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": layers}).encode()
        for reference in (metadata["version"], _digest(manifest)):
            self.files[f"{root}/manifests/{reference}"] = manifest


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


@contextmanager
def repository(certificates=None):
    """Serves a `Repository` on loopback, on HTTPS if `certificates` is a folder with server.crt and server.key."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = served.files.get(self.path, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            if "/manifests/" in self.path:
                self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
                self.send_header("Docker-Content-Digest", _digest(content))
            self.end_headers()
            return content

        def do_GET(self):
            served.downloads.append(self.path)
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates / "server.crt", certificates / "server.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        served = Repository(f"http{'s' if certificates else ''}://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield served
        finally:
            server.shutdown()
