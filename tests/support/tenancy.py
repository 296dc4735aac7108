"""Installs the rendered tenancy on a bare control plane, and acts there as its users."""

from types import SimpleNamespace

from gpuyard.components.admission import Check, policy, resources
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.sandbox.cluster.crds import chart_crds
from support.sandbox_fixtures import eventually

_COMPONENTS = ("gpuyard:cluster:Tenancy$", "gpuyard:cluster:Tenant$")
_FIRST = ("PriorityClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "Namespace")


class User(KubeClient):
    """A client that impersonates one person or controller."""

    def __init__(self, admin, name, group=None):
        super().__init__(admin._configuration, admin._timeout)
        self._kinds, self.warnings = admin._kinds, ""
        identity = {"Impersonate-User": name} | ({"Impersonate-Group": group} if group else {})

        def request(*arguments, headers, **options):
            response = admin._pool.request(*arguments, headers=headers | identity, **options)
            self.warnings = response.headers.get("Warning", "")
            return response

        self._pool = SimpleNamespace(request=request)

    def create(self, body, **query):
        return self.request("POST", self.path(body).rpartition("/")[0], body, fieldValidation="Strict", **query)

    def refusal(self, body):
        """Why a dry run of creating `body` is refused, or "" if it is not."""
        return refusal(lambda: self.create(body, dryRun="All"))

    def may(self, verb, resource, namespace=None, name=None):
        """Whether RBAC allows the verb. `resource` is written as for kubectl: `jobs.batch`, `pods/exec`."""
        resource, _, subresource = resource.partition("/")
        resource, _, group = resource.partition(".")
        asked = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
        review = {"spec": {"resourceAttributes": asked | {"namespace": namespace, "name": name}}}
        answer = self.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
        return answer["status"]["allowed"]


def refusal(action):
    try:
        action()
    except ApiError as error:
        return str(error)
    return ""


def as_user(layout, name, group=None):
    return User(KubeClient.local(layout.admin_kubeconfig), name, group)


def install_crds(admin, crds):
    for crd in crds:
        admin.apply(crd, "test")
    for spec in (crd["spec"] for crd in crds):
        kind = (f"{spec['group']}/{spec['versions'][-1]['name']}", spec["names"]["kind"])
        eventually(lambda kind=kind: not refusal(lambda: admin.resource(*kind)))


def install_tenancy(layout, rendered):
    """Applies the roles, policies, priorities and teams among `rendered`, and returns once they are in force."""
    admin = KubeClient.local(layout.admin_kubeconfig)
    install_crds(admin, chart_crds("kueue", None))
    bodies = [
        each["inputs"]
        for each in rendered
        if each["type"].startswith("kubernetes:")
        and (any(part in each["id"] for part in _COMPONENTS) or each["type"].endswith(":PriorityClass"))
    ]
    for body in sorted(bodies, key=lambda body: (*_FIRST, body["kind"]).index(body["kind"])):
        admin.apply(body, "test")

    somebody = User(admin, "admin", "system:masters")
    for team in (body["metadata"]["name"] for body in bodies if body["kind"] == "Namespace"):
        namespace = f"/api/v1/namespaces/{team}"
        eventually(lambda namespace=namespace: admin.find(f"{namespace}/serviceaccounts/default"))
        eventually(lambda namespace=namespace: admin.find(f"{namespace}/resourcequotas/gpuyard")["status"].get("used"))
    # The API server loads its policies once a second. This one comes last, so the others are in force with it.
    last = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"last-{id(somebody)}"}}
    for body in _refusing(last["metadata"]["name"]):
        admin.apply(body, "test")
    eventually(lambda: somebody.refusal(last))
    return admin


def _refusing(name):
    maps = resources("", ["configmaps"]) | {"resourceNames": [name]}
    return policy(name, [maps], [Check("false", "In force.")])
