"""Seeded: no input crashes `check`, and whatever it accepts renders, passes the pack and is taken by the API server."""

import json
import re
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from gpuyard.policies.pack import POLICIES
from gpuyard.policies.pack.policy import Declared
from gpuyard.policies.review import review
from gpuyard.sandbox.cluster.crds import chart_crds
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.loading.messages import fields_at
from gpuyard.stacks import AiCluster
from support.generating import REGION, accepted, clusters
from support.rendering import rendered_program
from support.sandbox_fixtures import create_crds, kubectl
from support.stacks import STACKS, stack_document

CLUSTERS = {stack: stack_document(stack)["config"]["gpuyard:cluster"] for stack in STACKS}
JUNK = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "text",
    "é\n{{",
    "100%",
    [],
    [None],
    ["a", "a"],
    [{}],
    {},
    {"a": {"b": 1}},
]


def places(value, keys=()):
    """Every key that a stack has, and every key that it could have beside them or one level below."""
    present = value if isinstance(value, dict) else {}
    for key in sorted({*present, *fields_at(keys)}):
        yield (*keys, key)
        if key in present or keys == ():
            yield from places(present.get(key), (*keys, key))


def with_value(cluster, keys, value):
    section = cluster = deepcopy(cluster)
    for key in keys[:-1]:
        if not isinstance(section.get(key), dict):
            section[key] = {}
        section = section[key]
    section[keys[-1]] = value
    return cluster


PLACES = [(stack, keys) for stack, cluster in CLUSTERS.items() for keys in places(cluster)]


@settings(max_examples=150)
@given(st.sampled_from(PLACES), st.sampled_from(JUNK))
def test_any_value_at_any_key_gives_a_cluster_or_errors_that_say_what_to_do(place, value):
    stack, keys = place
    result = review(with_value(CLUSTERS[stack], keys, value), REGION)
    assert bool(result.cluster) != any(each.severity == "error" for each in result.findings)
    assert all(each.message and each.fix for each in result.findings)


class ApiServer:
    """Dry runs. It gets upstream's CRD for each kind when that first turns up."""

    def __init__(self, layout, upstream_files):
        self.layout = layout
        crds = (crd for pin in CHARTS.values() for crd in chart_crds(pin.name, upstream_files))
        self.missing = {(crd["spec"]["group"], crd["spec"]["names"]["kind"]): crd for crd in crds}

    def offer(self, bodies):
        kinds = {(body["apiVersion"].rpartition("/")[0], body["kind"]) for body in bodies}
        if crds := [self.missing.pop(kind) for kind in sorted(kinds & self.missing.keys())]:
            create_crds(self.layout, crds)
        items = [body | {"metadata": body["metadata"] | {"namespace": "default"}} for body in bodies]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        # Some fields hold only ids of the right form, which rendering cannot know.
        text = re.sub(r'"\$\{[^"}]+(\.id|Id)\}"', '"sg-0.subnet-0"', text)
        flags = ("--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict")
        return kubectl(self.layout, "apply", *flags, "--filename=-", input=text, check=False)


@pytest.fixture(scope="module")
def api_server(control_plane, upstream_files):
    return ApiServer(control_plane, upstream_files)


@pytest.mark.full
@pytest.mark.long
@settings(max_examples=25, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(raw=clusters())
def test_whatever_check_accepts_renders_and_is_accepted(api_server, raw):
    assume(cluster := accepted(raw))
    resources = rendered_program(lambda: AiCluster(cluster.name, cluster))
    declared = [Declared(each["id"], each["type"], each["inputs"]) for each in resources]
    assert [(each.urn, text) for policy in POLICIES for each, text in policy.violations(declared)] == []

    bodies = [
        each["inputs"] for each in resources if each["type"].startswith("kubernetes:") and "kind" in each["inputs"]
    ]
    identities = [(body["kind"], body["metadata"].get("namespace"), body["metadata"]["name"]) for body in bodies]
    assert sorted({each for each in identities if identities.count(each) > 1}) == []
    answer = api_server.offer(bodies)
    assert answer.returncode == 0, answer.stderr
    assert len(answer.stdout.splitlines()) == len(bodies)
