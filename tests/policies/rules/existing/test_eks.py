"""The rules on an EKS cluster that somebody else made, from the file alone and against the sandbox's AWS."""

import itertools
from types import SimpleNamespace

import pytest
import yaml

from gpuyard.operations.sites.site import operations_for
from gpuyard.policies.online import check_online
from gpuyard.policies.rules.eks.online import online_findings
from support.aws_fixtures import role_and_subnets
from support.existing_eks import WITHOUT_AWS, reviewed, shared

H100S = {"gpu": "H100-SXM-80GB", "gpus": 8, "cpu": 192, "memory": "2Ti"}
DESCRIBED = WITHOUT_AWS | {"pools.train.instanceType": None, "pools.train.hardware": H100S}
KARPENTER = {"pools.try.provisioner": "karpenter"}
ROLE = "arn:aws:iam::123456789012:role/research"


def errors(findings):
    return [(each.rule, each.path) for each in findings if each.severity == "error"]


@pytest.mark.parametrize(
    ("edits", "rule", "path"),
    [
        ({"existing.eks.subnets": ["subnet-0123456789abcdef0"]}, "own-vpc", "existing.eks.subnets"),
        ({"existing.eks.version": "1.9"}, "eks-version", "existing.eks.version"),
        ({"existing.eks.version": "1.31"}, "existing-eks", "existing.eks.version"),
        ({"existing.eks.cluster": "arn:aws:eks:us-west-2:1:cluster/a"}, "eks-cluster", "existing.eks.cluster"),
        ({"existing.eks.subnets.us-east-1a": "subnet-0123456789abcdef2"}, "existing-eks", "existing.eks.subnets"),
        ({"existing.eks.subnets.us-west-2b": "subnet-0123456789abcdef0"}, "existing-eks", "existing.eks.subnets"),
        ({"existing.driver": "operator", "existing.toolkit": "host"}, "existing-eks", "existing.driver"),
        ({"existing.installed": ["aws-efs-csi-driver"]}, "existing-eks", "existing.eks.iam.roles"),
        ({"existing.installed": ["aws-mountpoint-s3-csi-driver"]}, "existing-eks", "existing.eks.iam.roles"),
        ({"existing.installed": ["karpenter"], **KARPENTER}, "existing-eks", "existing.eks.iam.roles"),
        ({"pools.inference.disk": "500Gi"}, "wrong-site", "pools.inference.disk"),
        ({"pools.inference.fabric": "efa"}, "efa", "pools.inference.fabric"),
        ({"pools.train.fabric": {"kind": "efa", "devices": 1}}, "fabric", "pools.train.fabric.devices"),
        ({"storage.nvme": {"kind": "local", "pools": ["inference"]}}, "local-storage", "storage.nvme.pools"),
        (DESCRIBED, "efa", "pools.train.fabric"),
        (WITHOUT_AWS | {"pools.train.selector": None}, "wrong-site", "pools.train.nodes"),
        (WITHOUT_AWS | {"storage": {"home": {"kind": "efs"}}}, "storage-kind", "storage.home.kind"),
        # The rules of a cluster that gpuyard creates, at this site's keys.
        ({"pools.try.zone": "us-west-2c"}, "zones", "pools.try.zone"),
        ({"storage.datasets.size": "1000Gi"}, "lustre", "storage.datasets.size"),
        ({"existing.eks.iam.path": "/aws-reserved/"}, "iam", "existing.eks.iam.path"),
        (
            {"existing.eks.version": "1.35", "existing.eks.image": "1.36.2-20260714"},
            "version-skew",
            "existing.eks.image",
        ),
    ],
)
def test_a_mistake_gives_one_error_in_this_sites_keys(edits, rule, path):
    findings = reviewed(edits).findings
    assert errors(findings) == [(rule, path)]
    assert not [each for each in findings if " eks." in f" {each.path} {each.message} {each.fix}"]


def test_aws_roles_without_the_section_are_said_to_do_nothing():
    findings = reviewed(WITHOUT_AWS | {"teams.research.awsRoles": {ROLE: "scientist"}}).findings
    assert ("no-effect", "teams.research.awsRoles") in [(each.rule, each.path) for each in findings]


def test_the_section_needs_its_distribution():
    assert ("existing-eks", "existing.eks") in errors(reviewed({"existing.distribution": "gke"}).findings)


@pytest.mark.parametrize(
    "edits",
    [
        {"existing.eks.version": "v1.35.6-eks-3abbec1"},
        {"existing.eks.version": "1.31", "existing.eks.image": "1.31.13-20260714"},
        {"existing.eks.subnets.us-west-2b": None},
        {"storage.nvme": {"kind": "local", "pools": ["train"]}},
        KARPENTER,
    ],
)
def test_nothing_is_said_of_the_owners_control_plane_or_system_pool(edits):
    assert [each.rule for each in reviewed(edits).findings] == ["no-receivers"]


@pytest.mark.parametrize("edits", [WITHOUT_AWS, DESCRIBED | {"pools.train.fabric": {"kind": "efa", "devices": 32}}])
def test_a_pool_by_label_has_efa_without_aws(edits):
    cluster = shared(edits | {"pools.train.nodes": {"min": 2, "max": 4}})
    assert cluster.pools["train"].advertised == {"nvidia.com/gpu": 8, "vpc.amazonaws.com/efa": 32}
    assert [key for key, addon in cluster.addons.items() if addon.stage == "site"] == ["aws-efa-k8s-device-plugin"]


_NUMBERS = itertools.count()


@pytest.fixture
def owner(aws, tmp_path, monkeypatch):
    """A healthy cluster in the sandbox's AWS. `found(edits)` gives the findings on it, as (severity, path) pairs."""
    name, eks, ec2 = f"owned-{next(_NUMBERS)}", aws("eks"), aws("ec2")
    role, _ = role_and_subnets(aws, name, "us-west-2")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnets = {
        zone: ec2.create_subnet(VpcId=vpc, AvailabilityZone=zone, CidrBlock=f"10.0.{index}.0/24")["Subnet"]["SubnetId"]
        for index, zone in enumerate(("us-west-2a", "us-west-2b"))
    }
    (table,) = ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [vpc]}])["RouteTables"]
    route = {"RouteTableId": table["RouteTableId"], "DestinationCidrBlock": "0.0.0.0/0"}
    gateway = ec2.create_nat_gateway(SubnetId=subnets["us-west-2a"])["NatGateway"]["NatGatewayId"]
    ec2.create_route(**route, NatGatewayId=gateway)
    live = eks.create_cluster(
        name=name,
        version="1.35",
        roleArn=role["Arn"],
        resourcesVpcConfig={"subnetIds": list(subnets.values()), "endpointPrivateAccess": True},
        accessConfig={"authenticationMode": "API"},
    )["cluster"]
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))

    def point_at(server):
        config = {
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "contexts": [{"name": "shared", "context": {"cluster": "c"}}],
        }
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))

    def cluster(edits=None):
        return shared({"existing.eks": {"cluster": name, "version": "1.35", "subnets": subnets}} | (edits or {}))

    def found(edits=None):
        return [(each.severity, each.path) for each in online_findings(cluster(edits)) if each.rule == "eks-cluster"]

    point_at(live["endpoint"])
    group = ec2.create_security_group(GroupName=name, Description="nodes", VpcId=vpc)["GroupId"]
    plane = live["resourcesVpcConfig"]["clusterSecurityGroupId"]
    helpers = {"point_at": point_at, "cluster": cluster, "found": found}
    return SimpleNamespace(
        name=name, eks=eks, ec2=ec2, subnets=subnets, route=route, group=group, plane=plane, **helpers
    )


def admit(owner, target, source, protocol, port):
    rule = {"IpProtocol": protocol, "FromPort": port, "ToPort": port, "UserIdGroupPairs": [{"GroupId": source}]}
    owner.ec2.authorize_security_group_ingress(GroupId=target, IpPermissions=[rule])


@pytest.mark.sandbox
class TestAgainstTheOwnersAccount:
    def test_the_name_and_version_are_compared_with_the_clusters(self, owner):
        assert owner.found() == []
        assert owner.found({"existing.eks.cluster": "other"}) == [("error", "existing.eks.cluster")]
        assert owner.found({"existing.eks.version": "1.36"}) == [("error", "existing.eks.version")]
        assert owner.found({"existing.eks.version": "1.34"}) == [("warning", "existing.eks.version")]

    def test_check_online_asks_aws_only_with_the_section(self, owner):
        assert "eks-cluster" in {each.rule for each in check_online(owner.cluster({"existing.eks.version": "1.36"}))}
        assert check_online(shared(WITHOUT_AWS)) == []

    def test_a_context_for_another_eks_cluster_is_refused(self, owner):
        owner.point_at("https://0123.gr7.us-west-2.eks.amazonaws.com")
        assert owner.found() == [("error", "existing.eks.cluster")]

    def test_without_access_entries_only_what_needs_one_is_refused(self, owner):
        owner.eks.update_cluster_config(name=owner.name, accessConfig={"authenticationMode": "CONFIG_MAP"})
        no_roles = {"teams.research.awsRoles": None}
        assert owner.found() == owner.found(no_roles | KARPENTER) == [("error", "existing.eks.cluster")]
        assert owner.found(no_roles) == []

    @pytest.mark.parametrize(("tags", "count"), [({}, 1), ({"gpuyard.io/added-by": "ml"}, 0)])
    def test_what_exists_is_refused_unless_this_stack_added_it(self, owner, aws, tags, count):
        trust = '{"Statement": [{"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"}}]}'
        role = aws("iam").create_role(RoleName=f"{owner.name}-pods", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        common = {"clusterName": owner.name, "tags": tags}
        owner.eks.create_addon(addonName="aws-efs-csi-driver", **common)
        owner.eks.create_access_entry(principalArn=ROLE, **common)
        owner.eks.create_pod_identity_association(
            namespace="research", serviceAccount="default", roleArn=role, **common
        )
        paths = ("existing.installed", "teams.research.awsRoles", "teams.research")
        assert owner.found() == [("error", path) for path in paths] * count

    def test_a_vpc_cni_that_enforces_no_network_policy_is_a_warning(self, owner):
        owner.eks.create_addon(clusterName=owner.name, addonName="vpc-cni")
        assert owner.found() == [("warning", "existing.eks.cluster")]

    def test_subnets_are_in_the_vpc_and_their_zones_and_have_a_way_out(self, owner):
        first, second = owner.subnets.values()
        wrong = {"us-west-2a": second, "us-west-2b": "subnet-0123456789abcdef0"}
        paths = [f"existing.eks.subnets.{zone}" for zone in wrong]
        assert owner.found({"existing.eks.subnets": wrong}) == [("error", path) for path in paths]
        owner.ec2.delete_route(**owner.route)
        assert owner.found() == [("warning", path) for path in paths]
        gateway = owner.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        owner.ec2.create_route(**owner.route, GatewayId=gateway)
        owner.ec2.modify_subnet_attribute(SubnetId=first, MapPublicIpOnLaunch={"Value": True})
        assert owner.found() == [("error", paths[1])]

    def test_the_nodes_group_and_the_control_plane_admit_each_other(self, owner):
        own, error = {"existing.eks.securityGroup": owner.group}, ("error", "existing.eks.securityGroup")
        assert owner.found(own) == [error, error]
        admit(owner, owner.plane, owner.group, "tcp", 443)
        assert owner.found(own) == [error]
        admit(owner, owner.group, owner.plane, "tcp", 10250)
        assert owner.found(own) == []

    def test_owners_nodes_that_shut_out_the_cluster_security_group_are_found(self, owner):
        tags = [{"Key": f"kubernetes.io/cluster/{owner.name}", "Value": "owned"}]
        owner.ec2.run_instances(
            ImageId="ami-12345678",
            MinCount=1,
            MaxCount=1,
            SubnetId=owner.subnets["us-west-2a"],
            SecurityGroupIds=[owner.group],
            TagSpecifications=[{"ResourceType": "instance", "Tags": tags}],
        )
        (finding,) = (each for each in online_findings(owner.cluster()) if each.rule == "eks-cluster")
        assert (finding.severity, "CoreDNS" in finding.message, owner.group in finding.fix) == ("error", True, True)
        admit(owner, owner.group, owner.plane, "udp", 53)
        assert owner.found() == [("warning", "existing.eks.securityGroup")]  # they still cannot mount the stores

    def test_a_teams_kubeconfig_logs_in_to_the_owners_cluster(self, owner):
        cluster = owner.cluster()
        config = operations_for(cluster).team_kubeconfig(cluster.teams["research"], role=None, oidc=False, assume=True)
        arguments = config["users"][0]["user"]["exec"]["args"]
        assert arguments[arguments.index("--cluster-name") + 1] == owner.name and ROLE in arguments
