import pytest

from gpuyard.policies.review import review_file
from support.blocks import BLOCK, block
from support.reviewing import only_error, retyped, reviewed

CAPACITY = "pools.train.capacity"
LOGIN = {"registry": "registry.example", "username": "robot", "password": {"secure": "v1:abc"}}
ECR = LOGIN | {"registry": "123456789012.dkr.ecr.us-west-2.amazonaws.com"}
OWN = {"existing.installed": ["gpu-operator", "kueue"]}
OIDC = {"issuer": "https://login.example", "clientId": "kubernetes"}


def new_findings(stack, edits):
    return [each for each in reviewed(stack, edits).findings if each not in reviewed(stack).findings]


@pytest.mark.parametrize(
    ("stack", "edits", "heading", "says"),
    [
        ("onprem", {"pools.dgx.maintenance": "dgx-3"}, "error maintenance-node pools.dgx.maintenance", "mean dgx-03"),
        ("onprem", {"pools.dgx.maintenance": "infer-01"}, "error maintenance-node pools.dgx.maintenance", "not one of"),
        ("dev", {"pools.serve.maintenance": ["a", "b"]}, "error maintenance-node pools.serve.maintenance", "at most 1"),
        ("prod", {CAPACITY: block(48, 24)}, f"error block-dates {CAPACITY}.end", "before it starts"),
        (
            "prod",
            {f"{CAPACITY}.end": "2027-03-01T11:30Z"},
            f"error block-dates {CAPACITY}.end",
            "Only a Capacity Block",
        ),
        (
            "prod",
            {CAPACITY: {"block": BLOCK, "end": "2027-03-01"}},
            f"error capacity-block {CAPACITY}.end",
            "a time zone",
        ),
        ("prod", {"eks.image": "1.45.6-20260714"}, "error version-skew eks.image", "Raise eks.version first"),
        (
            "prod",
            {"eks.version": "1.34", "pools.train.image": "1.30.1-20250101"},
            "error version-skew pools.train.image",
            "3 minor versions",
        ),
        (
            "prod",
            {"eks.addons.kube-proxy": "v1.45.3-eksbuild.18"},
            "error version-skew eks.addons.kube-proxy",
            "Nothing may be newer",
        ),
        ("dev", {"pullSecrets": {"a": LOGIN, "b": LOGIN}}, "error pull-secret pullSecrets.b.registry", "only one"),
        ("dev", {"pullSecrets.a": LOGIN | {"registry": "a b"}}, "error pull-secret pullSecrets.a.registry", "a host"),
        (
            "onprem",
            {"existing.oidc": OIDC | {"issuer": "login.example"}},
            "error oidc existing.oidc.issuer",
            "https://",
        ),
    ],
)
def test_a_mistake_is_refused(stack, edits, heading, says):
    (error,) = (each for each in new_findings(stack, edits) if each.severity == "error")
    assert f"{error.severity} {error.rule} {error.path}" == heading
    assert says in error.text()


@pytest.mark.parametrize(
    ("stack", "edits", "heading", "says"),
    [
        (
            "prod",
            {"pools.train.maintenance": "ip-10-40-1-7.us-west-2.compute.internal"},
            "maintenance pools.train.maintenance",
            "product has 6 nvidia.com/gpu in place of 8, and research has 18 nvidia.com/gpu in place of 24",
        ),
        ("prod", {CAPACITY: block(24, 96)}, f"block-time {CAPACITY}", "once it has started"),
        ("prod", {CAPACITY: block(-96, 12)}, f"block-time {CAPACITY}.end", "with their jobs"),
        ("prod", {CAPACITY: block(-96, -1)}, f"block-time {CAPACITY}", "gave up its nodes"),
        ("prod", {CAPACITY: {"block": BLOCK}}, f"block-time {CAPACITY}", "describe-capacity-reservations"),
        (
            "prod",
            {"eks.version": "1.34", "pools.train.image": "1.33.13-20260714"},
            "unfinished-upgrade pools.train.image",
            "runs 1.34",
        ),
        ("dev", {"pullSecrets.a": ECR}, "expiring-pull-secret pullSecrets.a", "twelve hours"),
        ("prod", {"teams.research.awsRoles": None}, "team-login teams.research.groups", "Add eks.oidc"),
        ("onprem", OWN, "own-gpu-operator pools.infer.sharing", "16 nvidia.com/gpu.shared"),
        (
            "onprem",
            OWN | {"pools.infer.sharing": None, "pools.dgx.taints": "a=b:NoSchedule", "pools.infer.hardware.gpus": 16},
            "own-gpu-operator pools.dgx.taints",
            "must tolerate a=b:NoSchedule",
        ),
        (
            "onprem",
            {"existing.installed": "kueue", "queues.fairSharing": False},
            "no-effect queues.fairSharing",
            "kueue",
        ),
    ],
)
def test_what_is_only_unwise_is_one_warning_and_no_error(stack, edits, heading, says):
    (warning,) = new_findings(stack, edits)
    assert f"{warning.severity} {warning.rule} {warning.path}" == f"warning {heading}"
    assert says in warning.text()


@pytest.mark.parametrize(
    "edits",
    [
        {CAPACITY: block(-24, 96)},
        {"eks.version": "1.34", "pools.train.image": "1.34.8-20260601"},
        {"pullSecrets.a": LOGIN},
    ],
)
def test_a_running_block_a_current_image_and_a_login_are_not_remarked_on(edits):
    assert new_findings("prod", edits) == []


def test_with_an_identity_provider_groups_are_enough_to_log_in():
    assert "team-login" not in [each.rule for each in reviewed("dev", {"eks.oidc": OIDC}).findings]


def test_a_password_must_be_encrypted_and_is_never_repeated(tmp_path):
    def with_password(text):
        login = f"    pullSecrets: {{a: {{registry: registry.example, username: robot, password: {text}}}}}\n"
        return retyped(tmp_path, "dev", ("    pools:\n", f"{login}    pools:\n"))

    for typed in ("hunter2", "20271234", "2027-03-01"):
        error = only_error(with_password(typed))
        assert (error.rule, error.path) == ("secret-in-clear", "pullSecrets.a.password")
        assert typed not in error.text()
    assert review_file(with_password("{secure: v1abc}")).cluster
