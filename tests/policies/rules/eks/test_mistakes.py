import pytest

from support.eks import company_keys
from support.reviewing import found, reviewed

ACCOUNT = "arn:aws:iam::123456789012"
FS, GROUP, RESERVED = "fs-0123456789abcdef0", "sg-0123456789abcdef0", "cr-0123456789abcdef0"
SUBNETS = {"us-west-2a": "subnet-0000000a", "us-west-2b": "subnet-0000000b"}
OWN_VPC = {"eks.vpc": {"id": "vpc-00000001", "subnets": SUBNETS}}
CERTIFICATE = company_keys()["eks"]["caBundle"]
OIDC = {"issuer": "https://login.example", "clientId": "k"}
KEY = "arn:aws:kms:us-east-1:123456789012:key/1234"
LUSTRE = {"kind": "lustre", "size": "1200Gi", "zone": "us-west-2a"}
KARPENTER = {"instanceType": "g6.xlarge", "nodes": {"max": 2}, "provisioner": "karpenter"}
TEAM = "teams.research"

# The rule, where it points, and the edits to the dev stack. The first edit is at that place if none is given.
REFUSED = [
    ("zones", "", {"eks.zones": ["us-west-2a"]}),
    ("zones", "", {"eks.zones": ["us-west-2a", "us-west-2b", "US-WEST-2B"]}),
    ("zones", "", {"eks.zones": ["us-west-2a", "us-east-1b"]}),
    ("zones", "", {"pools.train.zone": "us-west-2c"}),
    ("own-vpc", "", {"eks.cidr": "10.1.0.0/16", **OWN_VPC}),
    ("own-vpc", "eks.vpc.subnets", {"eks.zones": [*SUBNETS, "us-west-2c"], **OWN_VPC}),
    (
        "own-vpc",
        "eks.vpc.subnets",
        {"eks.vpc": {"id": "vpc-00000001", "subnets": dict.fromkeys(SUBNETS, "subnet-0000000a")}},
    ),
    ("addresses", "", {"eks.cidr": "10.0.0.0/8"}),
    ("addresses", "", {"eks.cidr": "10.0.0.0/22"}),
    ("addresses", "", {"eks.cidr": "169.254.0.0/16"}),
    ("addresses", "eks.cidr", {"pools.notebooks.nodes": 800}),
    ("api-access", "", {"eks.apiAccess": ["10.1.0.0/16"]}),
    ("api-access", "", {"eks.apiAccess": [f"203.0.113.{host}/32" for host in range(41)]}),
    ("api-access", "eks.apiAccess", {"eks.privateEndpoint": True}),
    ("principal", "", {"eks.admins": ["arn:aws:sts::123456789012:assumed-role/admin/ci"]}),
    ("principal", "", {"eks.admins": ["arn:aws-cn:iam::123456789012:role/admin"]}),
    ("principal", "", {f"{TEAM}.awsRoles": {"research": "viewer"}}),
    ("tag", "", {"tags.aws:owner": "a"}),
    ("tag", "", {"tags.team": "a,b"}),
    ("tag", "", {"tags": {"Team": "a", "team": "b"}}),
    ("tag", "", {"tags": {f"k{number}": "" for number in range(31)}}),
    ("efa", "", {"pools.train.zone": None}),
    ("efa", "pools.train.fabric", {"pools.train.instanceType": "g6.xlarge"}),
    ("efa", "", {"pools.train.instanceType": ["g6e.12xlarge", "g6e.24xlarge"]}),
    ("capacity", "", {"pools.train.capacity": {"reservation": RESERVED, "market": "spot"}}),
    ("capacity", "pools.serve.zone", {"pools.serve.capacity": {"reservation": RESERVED}}),
    (
        "capacity",
        "",
        {"pools.train.instanceType": ["g6.8xlarge", "g6.16xlarge"], "pools.train.capacity.reservation": RESERVED},
    ),
    ("capacity", "", {"pools.train.capacity.fallback": True}),
    ("capacity", "pools.k.capacity.fallback", {"pools.k": KARPENTER | {"capacity": {"fallback": True}}}),
    ("update", "", {"pools.train.update": "launch-first", "pools.train.capacity.reservation": RESERVED}),
    ("update", "pools.k.update", {"pools.k": KARPENTER | {"update": "drain-first"}}),
    ("karpenter", "pools.k.sharing", {"pools.k": KARPENTER | {"sharing": {"timeSlicing": 2}}}),
    ("karpenter", "pools.k.dra", {"pools.k": KARPENTER | {"dra": True}}),
    ("karpenter", "pools.k.nodes", {"pools.k": KARPENTER | {"nodes": 2}}),
    ("node-image", "", {"pools.train.image": "al2023@latest"}),
    ("disk", "", {"pools.train.disk": "10Gi"}),
    ("disk", "pools.c.localDisks", {"pools.c": {"instanceType": "m7i.large", "nodes": 1, "localDisks": True}}),
    ("user-data", "", {"pools.train.userData": "/etc/eks/bootstrap.sh dev"}),
    ("user-data", "", {"pools.train.userData": "MIME-Version: 1.0"}),
    ("user-data", "", {"pools.train.userData": "é" * 5001}),
    ("user-data", "", {"eks.caBundle": 30 * CERTIFICATE}),
    ("system-pool", "", {"eks.system.instanceType": "g6.xlarge"}),
    ("system-pool", "", {"eks.system.instanceType": "t3.small"}),
    ("arn", "", {"eks.iam.permissionsBoundary": f"{ACCOUNT}:role/boundary"}),
    ("arn", "", {"eks.kmsKey": "alias/mine"}),
    ("iam-path", "", {"eks.iam.path": "platform"}),
    ("iam-role", "", {"eks.iam.roles.node": f"{ACCOUNT}:role/a"}),
    ("iam", "", {"eks.iam.path": "/aws-service-role/"}),
    ("iam", "", {"eks.iam.roles.nodes": f"{ACCOUNT}:role/a", "eks.admins": f"{ACCOUNT}:role/a"}),
    (
        "iam",
        "",
        {"eks.iam.permissionsBoundary": "arn:aws:iam::111122223333:policy/b", f"{TEAM}.podRole": f"{ACCOUNT}:role/a"},
    ),
    ("pod-role", "", {f"{TEAM}.awsPolicies": f"{ACCOUNT}:policy/a", f"{TEAM}.podRole": f"{ACCOUNT}:role/a"}),
    ("pod-role", "", {f"{TEAM}.awsPolicies": [f"{ACCOUNT}:policy/p{number}" for number in range(11)]}),
    ("kms-key", "", {"eks.kmsKey": KEY}),
    ("kms-key", "", {"storage.datasets.kmsKey": KEY}),
    ("proxy", "", {"eks.proxy.url": "proxy.example:3128"}),
    ("ca-bundle", "", {"eks.caBundle": "/etc/ssl/corp.pem"}),
    ("oidc", "eks.oidc.groupsPrefix", {"eks.oidc": OIDC | {"groupsPrefix": "system:"}}),
    ("store-id", "", {"storage.datasets.id": "my-files"}),
    ("own-store", "", {"storage.datasets.id": FS}),
    ("own-store", "", {"storage.datasets.mountTargets": True}),
    ("own-store", "", {"storage.datasets.retain": True, "storage.datasets.id": FS, **OWN_VPC}),
    ("own-store", "storage.l.size", {"storage.l": {"kind": "lustre", "id": FS, "size": "1200Gi"}, **OWN_VPC}),
    (
        "own-store",
        "storage.b.securityGroup",
        {**{f"storage.{n}": {"kind": "efs", "id": FS, "securityGroup": GROUP} for n in "ab"}, **OWN_VPC},
    ),
    ("retain", "storage.l.retain", {"storage.l": LUSTRE | {"retain": True}}),
    ("lustre", "storage.l.size", {"storage.l": LUSTRE | {"size": None}}),
    ("lustre", "storage.l.zone", {"storage.l": LUSTRE | {"zone": "us-west-2c"}}),
    ("lustre", "storage.l.export", {"storage.l": LUSTRE | {"export": True}}),
    ("ebs", "storage.e.throughput", {"storage.e": {"kind": "ebs", "throughput": 751}}),
    (
        "local-storage",
        "storage.n.pools",
        {"storage.n": {"kind": "local", "pools": "train"}, "pools.train.localDisks": False},
    ),
]

WARNED = [
    ("spot-fabric", {"pools.train.capacity": "spot"}),
    ("small-disk", {"pools.train.disk": "50Gi", "pools.train.localDisks": False}),
    ("eks-quota", {"pools.notebooks.nodes": {"max": 451}, **OWN_VPC}),
    ("private-network", {"eks.privateEndpoint": True, "eks.apiAccess": "10.0.0.0/8"}),
    ("private-network", {"eks.proxy.url": "http://proxy.example:3128", **OWN_VPC}),
    ("pod-role-reach", {f"{TEAM}.awsPolicies": f"{ACCOUNT}:policy/a"}),
    ("oidc-groups", {"eks.oidc": OIDC | {"groupsPrefix": "oidc:"}}),
    ("no-effect", {"eks.iam.roles.karpenter": f"{ACCOUNT}:role/a"}),
]

ACCEPTED = [
    {"eks.cidr": "10.0.0.0/20"},
    {"eks.admins": [f"{ACCOUNT}:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Admin_1", f"{ACCOUNT}:user/ci"]},
    {"tags": {"Name": "é 1", "owner": "a@b.example"}},
    {"eks.caBundle": f"# Root\n{CERTIFICATE}\n{CERTIFICATE}".replace("\n", "\r\n")},
    {"pools.k": KARPENTER | {"capacity": {"market": "spot", "fallback": True}}},
    {"storage.datasets": {"kind": "efs", "id": FS, "mountTargets": True}},
    {"storage.l": LUSTRE | {"retain": True}, **OWN_VPC},
]


@pytest.mark.parametrize(("rule", "path", "edits"), REFUSED, ids=[case[0] for case in REFUSED])
def test_a_mistake_is_refused_at_its_key(rule, path, edits):
    assert (rule, path or next(iter(edits))) in found("dev", edits)


@pytest.mark.parametrize(("rule", "edits"), WARNED, ids=[case[0] for case in WARNED])
def test_what_is_legal_but_unwise_is_a_warning(rule, edits):
    result = reviewed("dev", edits)
    assert result.cluster and rule in [each.rule for each in result.findings]
    assert rule not in [name for name, _ in found("dev", None, "warning")]


@pytest.mark.parametrize("edits", ACCEPTED)
def test_a_similar_valid_setting_is_accepted(edits):
    assert found("dev", edits) == []


def test_too_few_addresses_says_how_many_and_which_prefix_would_do():
    # In us-west-2a, a node needs its pods, 20 more and one for each interface, up to what it can hold:
    # at their minimum, 1 x 27 system, 2 x 29 train, 1 x 28 notebooks and 1 x 31 serve.
    findings = reviewed("dev", {"eks.cidr": "10.0.0.0/22"}).findings
    (finding,) = (each for each in findings if each.rule == "addresses")
    assert "need 144 addresses in us-west-2a" in finding.message and "can use a /21 or larger." in finding.fix


@pytest.mark.parametrize(
    "edits",
    [
        {"eks.proxy.url": "http://user:hunter2@proxy.example"},
        {"eks.caBundle": f"{CERTIFICATE}-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----"},
    ],
)
def test_a_credential_is_refused_without_being_repeated(edits):
    result = reviewed("dev", edits)
    assert not result.cluster and "hunter2" not in repr(result.findings)


def test_pod_roles_exist_only_on_eks():
    team = next(iter(reviewed("onprem").cluster.teams))
    assert found("onprem", {f"teams.{team}.podRole": f"{ACCOUNT}:role/a"}) == [("pod-role", f"teams.{team}.podRole")]
