"""Evaluates a ValidatingAdmissionPolicy on a running pod, as the API server would on that pod's replacement."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_optional, ext_strings

from gpuyard.kube.client import Json

_KUEUE = "kueue.x-k8s.io"
_CONTROLLER = {"username": "system:kube-controller-manager", "groups": []}


def refusal(policies: Sequence[Json], pod: Json, namespace: Json) -> str | None:
    """The message with which the first of `policies` would refuse a controller that creates the pod again."""
    request = {
        "operation": "CREATE",
        "namespace": namespace["metadata"]["name"],
        "kind": {"group": "", "version": "v1", "kind": "Pod"},
        "userInfo": _CONTROLLER,
    }
    given = {"object": _as_created(pod), "oldObject": None, "request": request, "namespaceObject": namespace}
    return next(filter(None, (_refusal(policy, given) for policy in policies)), None)


def _as_created(pod: Json) -> Json:
    """The pod as it was before the scheduler placed it, and before Kueue lifted its gate."""
    spec = {key: value for key, value in pod["spec"].items() if key != "nodeName"}
    if pod["metadata"].get("labels", {}).get(f"{_KUEUE}/managed") == "true":
        spec["schedulingGates"] = [{"name": f"{_KUEUE}/admission"}]
    return {"metadata": {key: value for key, value in pod["metadata"].items() if key != "managedFields"}, "spec": spec}


def _refusal(policy: Json, given: Json) -> str | None:
    variables: Json = {}
    data = given | {"variables": variables}
    if any(_value(each["expression"], data) is False for each in policy.get("matchConditions", ())):
        return None
    # The API server evaluates a variable only where it is used, so one that fails matters only there.
    for variable in policy.get("variables", ()):
        if (value := _value(variable["expression"], data)) is not None:
            variables[variable["name"]] = value
    for check in policy["validations"]:
        if _value(check["expression"], data) is not True:
            message = check.get("message") or _value(check["messageExpression"], data)
            return str(message or f"This expression fails: {check['expression']}")
    return None


def _value(expression: str, data: Json) -> Any:
    """The expression's value, or None if evaluating it fails."""
    result = _compiled(expression).eval(data=data)
    return None if result.type() == cel.Type.ERROR else result.plain_value()


@cache
def _compiled(expression: str) -> cel.Expression:
    return _environment().compile(expression, disable_check=True)


@cache
def _environment() -> cel.Env:
    names = ("object", "oldObject", "request", "namespaceObject", "variables")
    extensions = [ext_optional.ExtOptional(), ext_strings.ExtStrings()]
    return cel.NewEnv(variables=dict.fromkeys(names, cel.Type.DYN), extensions=extensions)
