"""What the services send, against their charts' values, schemas and CRDs."""

import json

import jsonschema
import pytest
import yaml

from gpuyard.sandbox.cluster.crds import chart_crds
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.addons.chart import merged
from support.sandbox_fixtures import create_crds, kubectl
from support.services import everything, of_services, pipeline
from support.upstream import default_values, unknown_values

SITES = ("eks", "existing")
# Upstream's files lack the sidekick's values, and Argo CD's `params` are any of its command-line settings.
NOT_LISTED = {
    "falco": {"falcosidekick.config", "falcosidekick.nodeSelector", "falcosidekick.priorityClassName"},
    "argo-cd": {"configs.params.application.namespaces"},
}


def values_by_chart(site):
    releases = (each["inputs"] for each in of_services(everything(site)).of("Release"))
    return {each["name"]: each.get("values", {}) for each in releases if each["name"] in CHARTS.keys() - {"istio-cni"}}


@pytest.mark.parametrize("site", SITES)
def test_every_value_exists_in_its_chart(upstream_files, site):
    assert len(values_by_chart(site)) >= 9
    for chart, values in values_by_chart(site).items():
        if "_internal_defaults_do_not_set" in default_values(upstream_files, chart):
            values = {"_internal_defaults_do_not_set": values}
        assert {*unknown_values(upstream_files, chart, values)} <= NOT_LISTED.get(chart, set()), chart


@pytest.mark.parametrize("chart", ["external-secrets", "velero"])
def test_values_pass_their_charts_schema(upstream_files, chart):
    defaults = yaml.load((upstream_files / chart / "values.yaml").read_bytes(), yaml.CSafeLoader)
    schema = json.loads((upstream_files / chart / "values.schema.json").read_bytes())
    jsonschema.Draft7Validator(schema).validate(merged(defaults, values_by_chart("eks")[chart]))


@pytest.mark.sandbox
def test_the_api_server_accepts_every_object_and_the_pipeline(control_plane, upstream_files):
    declared = (each for site in SITES for each in of_services(everything(site)))
    bodies = [
        each["inputs"] for each in declared if each["type"].startswith("kubernetes:") and "spec" in each["inputs"]
    ]
    bodies = [body for body in bodies if body["kind"] not in ("PersistentVolume", "NetworkPolicy")] + [pipeline()]
    kinds = {body["kind"] for body in bodies}
    crds = [
        crd
        for pin in CHARTS.values()
        for crd in chart_crds(pin.name, upstream_files)
        if crd["spec"]["names"]["kind"] in kinds
    ]
    assert len(crds) == 13
    create_crds(control_plane, crds)
    kubectl(control_plane, "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")

    def offer(items):
        items = [body | {"metadata": body["metadata"] | {"namespace": "default"}} for body in items]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        return kubectl(control_plane, "create", "--dry-run=server", "--validate=strict", "-f-", input=text, check=False)

    answer = offer(bodies)
    assert answer.returncode == 0, answer.stderr
    assert len(answer.stdout.splitlines()) == len(bodies)
    assert "PodSecurity" not in answer.stderr
    misspelt = [body | {"spec": body["spec"] | {"misspelt": 1}} for body in bodies]
    assert offer(misspelt).stdout == ""
