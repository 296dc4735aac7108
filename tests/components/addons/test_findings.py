"""The findings of `gpuyard check` on services."""

import pytest

from gpuyard.policies.review import review_file
from support.reviewing import only_error, retyped
from support.services import EXAMPLE, PUBLIC_KEY, object_store, reviewed
from support.stacks import ROOT, cluster

DATASET = "services.fluid.datasets.hot-corpus"
SIGNER = "services.kyverno.signers.ci"
CHART = {"repository": "oci://registry.example/charts/a", "version": "1.0.0"}


def test_the_example_has_no_findings():
    assert review_file(ROOT / EXAMPLE).findings == []


def test_services_are_off_unless_named():
    assert [key for key, addon in cluster("prod").addons.items() if addon.stage == "services"] == []


@pytest.mark.parametrize(("typed", "on"), [(True, True), ({}, True), ("Yes", True), (False, False), ("off", False)])
def test_a_service_is_switched_as_people_type_it(typed, on):
    assert ("falco" in cluster("dev", {"services.falco": typed}).addons) == on


@pytest.mark.parametrize(
    ("site", "edits", "rule", "path", "says"),
    [
        ("existing", {"services.mlflow.objectStore": None}, "service-needs", "services.mlflow", "object store"),
        ("existing", {"services.mlflow.database": None}, "service-needs", "services.mlflow", "PostgreSQL"),
        ("existing", {"services.velero": True}, "service-needs", "services.velero", "object store"),
        (
            "existing",
            {"services.argoWorkflows.objectStores.vision": None},
            "service-needs",
            "services.argoWorkflows",
            "vision",
        ),
        ("existing", {"services.argoWorkflows.egress": None}, "service-needs", "services.argoWorkflows", "API server"),
        ("existing", {"services.externalSecrets": True}, "service-needs", "services.externalSecrets", "EKS"),
        (
            "existing",
            {"services.custom.a": CHART | {"bucket": True}},
            "service-needs",
            "services.custom.a.bucket",
            "EKS",
        ),
        ("existing", {"services.velero.replicaRegion": "us-east-2"}, "backup", "services.velero.replicaRegion", "EKS"),
        (
            "existing",
            {"services.fluid.datasets.hot.path": None},
            "dataset-cache",
            "services.fluid.datasets.hot",
            "path",
        ),
        ("existing", {"services.mlflow.teams": "visoin"}, "service-reference", "services.mlflow.teams", "vision"),
        (
            "existing",
            {"services.velero.objectStore": object_store("backups", "s3.lab.example")},
            "service-value",
            "services.velero.objectStore.endpoint",
            "https://",
        ),
        ("eks", {"monitoring": False, "services.falco": None}, "service-needs", "services.opencost", "prometheusUrl"),
        ("eks", {"monitoring": False, "services.opencost": None}, "service-needs", "services.falco", "alertmanagerUrl"),
        ("eks", {"security.registries": ["quay.io"]}, "service-needs", "services.istio", "docker.io/istio"),
        ("eks", {"services.mlfow": True, "services.mlflow": None}, "unknown-key", "services.mlfow", "mlflow"),
        ("eks", {"services.velero.replicaRegion": "US-West-2"}, "backup", "services.velero.replicaRegion", "us-west-2"),
        ("eks", {"services.velero.keep": "6m"}, "backup", "services.velero.keep", "months"),
        ("eks", {"services.velero.schedule": "0 25 * * *"}, "schedule", "services.velero.schedule", "hour"),
        ("eks", {f"{DATASET}.store": "corpos"}, "service-reference", f"{DATASET}.store", "corpus"),
        ("eks", {f"{DATASET}.size": "2Ti"}, "dataset-cache", f"{DATASET}.size", "Gi"),
        ("eks", {"pools.gpu.localDisks": False}, "dataset-cache", f"{DATASET}.pool", "NVMe"),
        ("eks", {"pools.gpu.nodes": {"min": 0, "max": 2}}, "dataset-cache", f"{DATASET}.pool", "no nodes"),
        ("eks", {f"{SIGNER}.key": PUBLIC_KEY}, "signer", SIGNER, "either"),
        ("eks", {f"{SIGNER}.registry": "docker.io"}, "signer", f"{SIGNER}.registry", "unchecked"),
        ("eks", {"services.istio.routes.chat.weights": {"a": 90}}, "route", "services.istio.routes.chat", "90"),
        (
            "eks",
            {"services.istio.routes.chat.weights": {"chat": 100}},
            "service-name",
            "services.istio.routes.chat",
            "chat",
        ),
        ("eks", {"services.custom.research": CHART}, "service-name", "services.custom.research", "team"),
        (
            "eks",
            {"services.custom.a": CHART | {"version": "^1.0"}},
            "service-value",
            "services.custom.a.version",
            "exact",
        ),
    ],
)
def test_a_mistake_is_one_finding_that_says_what_is_lacking(site, edits, rule, path, says):
    (finding,) = (each for each in reviewed(site, edits).findings if each.severity == "error")
    assert (finding.rule, finding.path) == (rule, path)
    assert says in f"{finding.message} {finding.fix}"


@pytest.mark.parametrize(
    ("edits", "path"),
    [
        ({"services.kyverno": True}, "services.kyverno"),
        ({"services.falco": False, "charts.falco.values.tty": True}, "charts.falco"),
        ({"teams.research.volumes": None}, DATASET),
    ],
)
def test_what_would_do_nothing_is_a_warning(edits, path):
    assert ("no-effect", path) in [(each.rule, each.path) for each in reviewed("eks", edits).findings]


def test_a_password_is_taken_as_a_secret_and_refused_in_clear(tmp_path):
    def with_key(key):
        store = f"{{endpoint: 'https://s3.example', bucket: backups, accessKey: lab, secretKey: {key}}}"
        return retyped(
            tmp_path, "onprem", ("    storage:", f"    services: {{velero: {{objectStore: {store}}}}}\n    storage:")
        )

    assert review_file(with_key("{secure: 'v1:AAAA:BBBB'}")).cluster
    finding = only_error(with_key("hunter2"))
    assert (finding.rule, finding.path) == ("secret-in-clear", "services.velero.objectStore.secretKey")
    assert "hunter2" not in finding.text()
