import pytest

from support.reviewing import found, reviewed

RESEARCH, PRODUCT = "teams.research", "teams.product"

# The stack, the key to set and its value, the rule, and what the finding says.
ERRORS = [
    ("dev", "teams.kube-system", {}, "team-name", "team-kube-system"),
    ("prod", "pools.experiments.scheduler", "volcano", "volcano", "never grow"),
    ("dev", "pools.notebooks.scheduler", "volcano", "volcano", "never grow"),
    ("dev", "teams.default", {}, "team-name", "reserved for"),
    ("dev", "teams.monitoring", {}, "team-name", "reserved for"),
    ("dev", "teams.kueue-system", {}, "team-name", "reserved for"),
    ("dev", "teams.gpuyard-validation", {}, "team-name", "reserved for"),
    ("dev", f"{RESEARCH}.groups.system:authenticated", "viewer", "team-group", "outsiders"),
    ("dev", f"{RESEARCH}.volumes.dataset", "read", "team-volume", "Did you mean datasets?"),
    ("prod", f"{PRODUCT}.volumes.scratch", "write", "team-volume", "storageClassName: scratch"),
    ("dev", f"{RESEARCH}.quota.trian", 1, "quota-pool", "Did you mean train?"),
    ("dev", f"{RESEARCH}.quota.train", 3, "quota-total", "3 GPUs of train (research 3), but it has 2"),
    ("dev", f"{RESEARCH}.quota.notebooks", 7, "quota-total", "(product 2, research 7), but it has 8"),
    ("prod", f"{RESEARCH}.quota.experiments", "80%", "quota-total", "33 GPUs"),
    ("prod", f"{RESEARCH}.quota.preprocess", 160, "quota-total", "vCPUs"),
    ("prod", f"{PRODUCT}.quota.serve", {"3g.40gb": 9}, "quota-total", "9 nvidia.com/mig-3g.40gb"),
    ("prod", f"{PRODUCT}.quota.serve", {"1g.5gb": 1}, "quota-profile", "1g.10gb"),
    ("prod", f"{PRODUCT}.quota.serve", 4, "quota-profile", "{1g.10gb: N, 2g.20gb: N, 3g.40gb: N}"),
    ("dev", f"{RESEARCH}.quota.train", {"1g.10gb": 1}, "quota-profile", "no MIG profiles"),
    ("dev", f"{RESEARCH}.quota.train", -1, "quota", "whole number"),
    ("dev", f"{RESEARCH}.quota.train", 0.5, "quota", "whole number"),
    ("dev", f"{RESEARCH}.quota.train", "101%", "quota", "up to 100%"),
    ("dev", f"{RESEARCH}.borrowingLimit.serve", 1, "quota-limit", "does not name serve"),
    ("prod", f"{PRODUCT}.borrowingLimit.train", 8, "quota-limit", "borrow: false"),
    ("prod", f"{PRODUCT}.lendingLimit.train", 9, "quota-limit", "cannot lend 9 GPUs: it has 8"),
    ("dev", f"{RESEARCH}.egress", [{"ports": 443}], "peer", "exactly one of cidr and namespace"),
    ("dev", f"{RESEARCH}.egress", [{"cidr": "192.0.2.0/24", "pods": {"a": "b"}}], "peer", "within a namespace"),
    ("dev", "security.registries", ["nvcr.io/nvidia/pytorch:25.06"], "registry", "no tag"),
    ("dev", "security.registries", [], "registry", "* for all"),
]
WARNINGS = [
    ("onprem", "teams.vision", {"quota": {"dgx": 8}}, "team-login", "Nobody can log in to vision"),
    ("prod", f"{RESEARCH}.quota.train", "3%", "quota-empty", "less than one device"),
    ("prod", f"{PRODUCT}.quota.train", 0, "quota-empty", "wait for ever"),
    ("dev", "pools.spare", {"instanceType": "g6.xlarge", "nodes": 1}, "unused-pool", "no team can run there"),
    ("dev", f"{RESEARCH}.egress", [{"namespace": "product"}], "one-sided-opening", "to teams.product.ingress"),
    ("dev", f"{RESEARCH}.ingress", [{"namespace": "product"}], "one-sided-opening", "to teams.product.egress"),
]


def new_findings(stack, edits):
    usual = found(stack, severity="warning")
    return [each for each in reviewed(stack, edits).findings if (each.rule, each.path) not in usual]


@pytest.mark.parametrize(
    ("severity", "case"),
    [*(("error", case) for case in ERRORS), *(("warning", case) for case in WARNINGS)],
    ids=lambda value: value if isinstance(value, str) else f"{value[3]}:{value[1]}",
)
def test_a_mistake_gives_one_finding_at_its_key(severity, case):
    stack, key, value, rule, says = case
    (finding,) = (each for each in new_findings(stack, {key: value}) if each.severity == severity)
    assert finding.rule == rule and finding.path.startswith(key)
    assert says in f"{finding.message} {finding.fix}"


@pytest.mark.parametrize(
    "edits",
    [
        {f"{RESEARCH}.quota.serve": 0},
        {f"{PRODUCT}.quota.serve": "100 %"},
        {f"{PRODUCT}.quota.serve": {"3G.40GB": "50%"}},
        {f"{RESEARCH}.lendingLimit.train": 24, f"{RESEARCH}.borrowingLimit.train": "25%"},
        {f"{RESEARCH}.groups": None},
        {f"{RESEARCH}.egress": {"namespace": "product"}, f"{PRODUCT}.ingress": {"namespace": "research"}},
    ],
)
def test_a_similar_valid_setting_gives_no_finding(edits):
    assert new_findings("prod", edits) == []


def test_an_open_pool_has_no_quota():
    assert found("prod", {"pools.preprocess.queued": False}) == [
        ("quota-pool", f"{team}.quota.preprocess") for team in (PRODUCT, RESEARCH)
    ]


def test_a_weight_without_fair_sharing_is_a_warning():
    assert ("no-effect", f"{RESEARCH}.weight") in found("prod", {"queues.fairSharing": False}, "warning")
