"""A missing space or a missing value drops no setting: in a file, in a map from Python, or in a model."""

import pulumi
import pytest
from pydantic import ValidationError

from gpuyard.policies import Refused, preflight
from gpuyard.policies.review import review_file
from gpuyard.spec import PoolSpec
from gpuyard.spec.sites.eks.bootstrap import BootstrapSpec
from gpuyard.stacks import AiCluster
from support.rendering import rendered_program
from support.reviewing import line_of, only_error, retyped
from support.stacks import cluster, stack_document

STORAGE = "    storage:"


def added(folder, *lines):
    """prod, with more lines directly below `gpuyard:cluster`."""
    return retyped(folder, "prod", (STORAGE, "".join(f"    {line}\n" for line in lines) + STORAGE))


@pytest.mark.parametrize(
    ("old", "new", "path", "meant"),
    [
        ("{kind: efs}", "{kind: efs, retain:true}", "storage.home.retain:true", "retain: true"),
        ("{kind: efs}", "{kind:efs}", "storage.home.kind:efs", "kind: efs"),
        ("ports: [443]", "ports:443", "teams.product.egress.0.ports:443", "ports: 443"),
        ("cost-center: ml", "cost-center:ml", "tags.cost-center:ml", "cost-center: ml"),
        ("train: 24", "train:24", "teams.research.quota.train:24", "train: 24"),
        ("3g.40gb: 1", "3g.40gb:1", "pools.serve.sharing.mig.3g.40gb:1", "3g.40gb: 1"),
        ("{min: 0, max: 8}", "{min: 0, max:8}", "pools.experiments.nodes.max:8", "max: 8"),
    ],
)
def test_a_missing_space_between_braces_is_one_error_that_shows_the_line_as_meant(tmp_path, old, new, path, meant):
    file = retyped(tmp_path, "prod", (old, new))
    finding = only_error(file)
    assert (finding.rule, finding.path, finding.line) == ("unknown-key", path, line_of(file, new))
    assert f"add a space: `{meant}`" in finding.fix


@pytest.mark.parametrize(
    "lines",
    [
        ["charts: {kueue: {values: {enablePrometheus:true}}}"],
        ["charts: {kueue: {values: {list: [{a: {b:c}}]}}}"],
        ["charts:", "  kueue:", "    values:", "      certs:", "        enabled:true"],
        ["mirror:", "  images:registry.example"],
        ["protect:false"],
        ["queues:", "  fairSharing:false", "  maxGraceSeconds: 60"],
        ["security: {registries:[nvcr.io]}"],
    ],
    ids=" ".join,
)
def test_a_missing_space_is_named_in_blocks_and_in_values_that_have_no_model(tmp_path, lines):
    assert "add a space" in only_error(added(tmp_path, *lines)).fix


@pytest.mark.parametrize(
    "line",
    [
        "monitoring: {receivers: {ops: {pagerduty:hunter2}}}",
        "pullSecrets: {a: {registry: r.example, username: u, password:hunter2}}",
        "charts: {kueue: {values: {adminPassword:hunter2}}}",
        "charts: {kueue: {values: {adminPassword hunter2}}}",
    ],
)
def test_a_secret_that_became_part_of_a_key_is_not_repeated(tmp_path, line):
    findings = review_file(added(tmp_path, line)).findings
    assert {"unknown-key", "empty-key"} & {each.rule for each in findings}
    assert "hunter2" not in repr(findings)


@pytest.mark.parametrize(
    ("old", "new", "rule", "says"),
    [
        ("{kind: efs}", "{kind: efs, retian}", "unknown-key", "Did you mean retain?"),
        ("{kind: efs}", "{kind: efs, retain true}", "unknown-key", "'retain true'"),
        ("{kind: efs}", "{kind: efs, retain}", "empty-key", "`retain: true`"),
        ("{kind: efs}", "{kind: efs, protect: null}", "empty-key", "is a switch"),
        ("borrow: false", "borrow:", "empty-key", "`borrow: false`"),
        (STORAGE, f"    services:\n      mlflow:\n{STORAGE}", "empty-key", "`mlflow: true`"),
        (STORAGE, f"    services: {{mlflow: {{teams}}}}\n{STORAGE}", "empty-key", "every team"),
        ("ports: [443]", "ports: ", "empty-key", "every port"),
        ("[{cidr: 198.51.100.0/24, ports: [443]}]", "{cidr: 198.51.100.0/24, ports}", "empty-key", "every port"),
        ("apiAccess: [203.0.113.0/24]", "apiAccess:", "empty-key", "internet"),
        ("fabric: efa", "fabric:", "empty-key", "left out"),
        ("nodes: 4", "nodes:", "missing-key", "Add `nodes` to pools.train."),
        ("cost-center: ml", 'cost-center: ml"', "needs-quotes", "opening quote"),
        (STORAGE, f"    charts: {{kueue: {{values: {{sizes: [32 64]}}}}}}\n{STORAGE}", "needs-quotes", "comma"),
        ("    teams:", "  teams:", "misplaced-key", "Indent `teams`"),
        ("config:", "config:\n  pullSecrets: {}", "misplaced-key", "Indent `pullSecrets`"),
        ("fabric: efa", "timeSlicing: 2", "unknown-key", "is a key of `sharing`"),
        ("fabric: efa", "budget: 5000", "unknown-key", "is a key of gpuyard:cluster"),
    ],
)
def test_a_slip_that_would_drop_a_setting_is_an_error(tmp_path, old, new, rule, says):
    finding = only_error(retyped(tmp_path, "prod", (old, new)))
    assert finding.rule == rule and says in finding.text()


@pytest.mark.parametrize(
    ("line", "warned"),
    [
        ("monitoring:", ["monitoring"]),
        ("queues: {maxGraceSeconds}", ["queues.maxGraceSeconds"]),
        ("charts: {kueue: {values: {certs: }}}", ["charts.kueue.values.certs"]),
        ('charts: {kueue: {values: {certs: null, "a:b": null}}}', []),
        ("queues:", []),
        ("waivers:", []),
        ("budget: null", []),
    ],
)
def test_other_empty_keys_warn_unless_they_are_sections_or_null_on_purpose(tmp_path, line, warned):
    result = review_file(added(tmp_path, line))
    assert result.cluster and [each.path for each in result.findings if each.rule == "empty-key"] == warned


def test_python_s_maps_and_models_are_held_to_the_same():
    raw = stack_document("prod")["config"]["gpuyard:cluster"]
    assert preflight(raw | {"budget": None}, "us-west-2").spec.pools == cluster("prod").spec.pools
    with pytest.raises(Refused, match="add a space: `retain: true`"):
        preflight(raw | {"storage": {"home": {"kind": "efs", "retain:true": None}}}, "us-west-2")
    with pytest.raises(pulumi.RunError, match="add a space: `protect: true`"):
        rendered_program(lambda: AiCluster("it", raw | {"protect:true": None}, region="us-west-2"))
    with pytest.raises(Refused, match="`mlflow` is a switch"):
        preflight(raw | {"services": {"mlflow": None}}, "us-west-2")
    with pytest.raises(ValidationError, match="fabric:efa"):
        PoolSpec.model_validate({"nodes": 1, "fabric:efa": None})
    assert PoolSpec(nodes=1, fabric=None, instance_type=None) == PoolSpec(nodes=1)


@pytest.mark.parametrize(
    ("more", "outside", "says"),
    [({"tags": {"a:b": None}}, [], "add a space"), ({"protect": None}, [], "switch"), ({}, ["tags"], "Indent `tags`")],
)
def test_so_is_the_bootstrap(more, outside, says):
    with pytest.raises(Refused, match=says):
        BootstrapSpec.read({"repository": "a/b", "environments": "dev", **more}, outside)


@pytest.mark.parametrize("zones", ["", "zones: [us-west-2a us-west-2b]"])
def test_a_cluster_without_zones_gets_that_finding_alone(tmp_path, zones):
    velero = (STORAGE, f"    services: {{velero: {{replicaRegion: us-east-2}}}}\n{STORAGE}")
    file = retyped(tmp_path, "prod", ("zones: [us-west-2a, us-west-2b, us-west-2c]", zones), velero)
    assert only_error(file).path.startswith("eks.zones")


def test_health_without_a_value_is_refused_and_not_taken_for_on(tmp_path):
    finding = only_error(retyped(tmp_path, "prod", ("health: true", "health:")))
    assert (finding.rule, finding.path) == ("empty-key", "health")
