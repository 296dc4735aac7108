"""Volumes on the nodes' NVMe disks, made by Rancher's local-path-provisioner."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.base import Component
from gpuyard.components.cluster.namespaces import addon_namespace
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.components.pull_secrets import pull_secrets, pulls
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.charts import ChartSettings, MirrorSpec
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.sites.eks.addons.local_path_provisioner import ADDON
from gpuyard.spec.sites.eks.nodes import LOCAL_DISKS_PATH
from gpuyard.spec.storage import LocalSpec
from gpuyard.spec.versions import LOCAL_PATH_HELPER, LOCAL_PATH_PROVISIONER

# The provisioner may create pods, and those mount the host's folders, so it shares its namespace with nothing.
_NAME = ADDON.namespace
_PROVISIONER = "gpuyard.io/local"
_RBAC = "rbac.authorization.k8s.io"
_READ, _WRITE = ["get", "list", "watch"], ["create", "update", "patch", "delete"]


class LocalStorage(Component):
    """The provisioner, and a StorageClass for each of `classes`. A volume is a folder, and is lost with its node."""

    def __init__(
        self,
        name: str,
        classes: Mapping[str, LocalSpec],
        system_selector: Mapping[str, str],
        settings: ChartSettings | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:LocalStorage", name, opts)
        settings = settings or ChartSettings()
        mirror = settings.mirror
        namespace = declare(name, addon_namespace(ADDON), self.child())
        # The provisioner's helper pods run under its service account too.
        account = manifest("v1", "ServiceAccount", _NAME, _NAME, **pulls(settings))
        bodies = [account, *pull_secrets(settings, _NAME), *_rbac(), _config_map(mirror)]
        needs = [declare(name, body, self.child(namespace)) for body in bodies]
        controller = declare(name, _deployment(system_selector, mirror), self.child(*needs))
        for each, spec in classes.items():
            options = self.child(controller, replace_on_changes=["allowedTopologies"], delete_before_replace=True)
            declare(f"{name}-{each}", _storage_class(each, spec), options)
        self.register_outputs({"storageClasses": sorted(classes)})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        cluster = platform.cluster
        classes = {name: spec for name, spec in cluster.storage.items() if isinstance(spec, LocalSpec)}
        return Installed.whole(cls(f"{platform.name}-local", classes, platform.system_selector, cluster.spec, opts))


def _storage_class(name: str, spec: LocalSpec) -> Manifest:
    return manifest(
        "storage.k8s.io/v1",
        "StorageClass",
        name,
        # Unlike a hostPath volume, a local volume honours a pod's fsGroup.
        annotations={"defaultVolumeType": "local"},
        provisioner=_PROVISIONER,
        reclaimPolicy="Delete",
        volumeBindingMode="WaitForFirstConsumer",
        allowedTopologies=[{"matchLabelExpressions": [{"key": POOL_LABEL, "values": sorted(set(spec.pools))}]}],
    )


def _rule(group: str, resources: str, verbs: Sequence[str]) -> dict[str, Any]:
    return {"apiGroups": [group], "resources": resources.split(), "verbs": list(verbs)}


def _rbac() -> list[Manifest]:
    rules = {
        ("Role", _NAME): [_rule("", "pods", _READ + _WRITE), _rule("", "configmaps pods/log", _READ)],
        ("ClusterRole", None): [
            _rule("", "nodes persistentvolumeclaims", _READ),
            _rule("", "persistentvolumes", _READ + _WRITE),
            _rule("", "events", ["create", "patch"]),
            _rule("storage.k8s.io", "storageclasses", _READ),
        ],
    }
    bodies = []
    subjects = [{"kind": "ServiceAccount", "name": _NAME, "namespace": _NAME}]
    for (kind, namespace), granted in rules.items():
        role = {"apiGroup": _RBAC, "kind": kind, "name": _NAME}
        bodies.append(manifest(f"{_RBAC}/v1", kind, _NAME, namespace, rules=granted))
        bodies.append(manifest(f"{_RBAC}/v1", f"{kind}Binding", _NAME, namespace, roleRef=role, subjects=subjects))
    return bodies


def _config_map(mirror: MirrorSpec) -> Manifest:
    # The provisioner makes a helper pod that has no tolerations tolerate every taint.
    helper = manifest(
        "v1", "Pod", "helper", spec={"containers": [{"name": "helper", "image": mirror.image(LOCAL_PATH_HELPER)}]}
    )
    paths = [{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": [f"{LOCAL_DISKS_PATH}/volumes"]}]
    data = {
        "config.json": json.dumps({"nodePathMap": paths}),
        "helperPod.yaml": json.dumps(helper),
        "setup": '#!/bin/sh\nexec mkdir -p -m 0777 "$VOL_DIR"\n',
        "teardown": '#!/bin/sh\nexec rm -rf "$VOL_DIR"\n',
    }
    return manifest("v1", "ConfigMap", _NAME, _NAME, data=data)


def _deployment(system_selector: Mapping[str, str], mirror: MirrorSpec) -> Manifest:
    flags = {
        "config": "/etc/config/config.json",
        "configmap-name": _NAME,
        "namespace": _NAME,
        "provisioner-name": _PROVISIONER,
        "service-account-name": _NAME,
    }
    container = {
        "name": "provisioner",
        "image": mirror.image(LOCAL_PATH_PROVISIONER),
        "command": ["local-path-provisioner", "start", *(f"--{flag}={value}" for flag, value in flags.items())],
        "env": [{"name": "CONFIG_MOUNT_PATH", "value": "/etc/config/"}],
        "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/config/"}],
    }
    pod = {
        "serviceAccountName": _NAME,
        "priorityClassName": "system-cluster-critical",
        **({"nodeSelector": dict(system_selector)} if system_selector else {}),
        "containers": [container],
        "volumes": [{"name": "config", "configMap": {"name": _NAME}}],
    }
    labels = {"app.kubernetes.io/name": _NAME}
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return manifest("apps/v1", "Deployment", _NAME, _NAME, spec=spec)
