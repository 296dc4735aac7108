"""The values of Vector's chart: an agent on each node, which sends teams' pods' lines to the object store."""

from collections.abc import Sequence
from typing import Any

from gpuyard.components.addons.logs.location import Location
from gpuyard.spec.addons.services.logs import AGENT_SIZE, METRICS_PORT_NAME
from gpuyard.spec.addons.stored_logs import MINUTE_FORMAT
from gpuyard.spec.names import WORKLOAD_LABEL

ACCOUNT = "gpuyard-vector"
"""Also the name of the chart's ClusterRole, which must differ from that of a Vector that the cluster has already."""
METRICS_PORT = 9090
_POD_LOGS = "/var/log/pods"

# The team is the namespace in the name of the log's folder, which the kubelet chose. The job is a label's value or the
# pod's name, and Kubernetes allows a slash in neither. A line whose pod Vector no longer knows fails, and is dropped.
PROGRAM = f"""\
pod = string!(.kubernetes.pod_name)
labels = object(.kubernetes.pod_labels) ?? {{}}
notes = object(.kubernetes.pod_annotations) ?? {{}}
job = string(labels."{WORKLOAD_LABEL}") ?? ""
if job == "" {{ job = string(labels."jobset.sigs.k8s.io/jobset-name") ?? "" }}
if job == "" {{ job = string(labels."batch.kubernetes.io/job-name") ?? "" }}
if job == "" {{ job = string(labels."volcano.sh/job-name") ?? "" }}
if job == "" {{ job = pod }}
. = {{
  "team": string!(.kubernetes.pod_namespace),
  "job": job,
  "timestamp": .timestamp,
  "time": format_timestamp!(.timestamp, "%Y-%m-%dT%H:%M:%S%.9fZ"),
  "pod": pod,
  "container": string!(.kubernetes.container_name),
  "rank": notes."batch.kubernetes.io/job-completion-index" || notes."volcano.sh/task-index",
  "text": string!(.message)
}}
"""


def configuration(teams: Sequence[str], location: Location) -> dict[str, Any]:
    """Vector's configuration file."""
    pods = {
        "type": "kubernetes_logs",
        "extra_namespace_label_selector": f"kubernetes.io/metadata.name in ({','.join(sorted(teams))})",
        # By default new files are looked for once a minute, and a short pod's would be deleted by then.
        "glob_minimum_cooldown_ms": 500,
        # A deleted pod's file stays open, but its last lines need the pod's labels.
        "delay_deletion_ms": 15 * 60 * 1000,
        # The default reads one file to its end first, so a pod that never stops writing would starve the others.
        "oldest_first": False,
        "max_read_bytes": 2**16,
        "max_merged_line_bytes": 2**20,
        "use_apiserver_cache": True,
    }
    store = {
        "type": "aws_s3",
        "inputs": ["lines"],
        "endpoint": location.endpoint,
        "region": location.region,
        "bucket": location.bucket,
        # The chart renders this file as a template, and the outer braces and backticks keep Vector's own.
        "key_prefix": location.prefix + "/{{`{{team}}/{{job}}`}}/" + MINUTE_FORMAT + "/",
        "filename_time_format": "%s%3f",
        "timezone": "UTC",
        "compression": "gzip",
        "encoding": {"codec": "json", "except_fields": ["team", "job", "timestamp"]},
        "framing": {"method": "newline_delimited"},
        "batch": {"timeout_secs": 10, "max_bytes": 8 * 2**20},
        "buffer": {"type": "disk", "max_size": 2**30, "when_full": "block"},
        # By default, lines that are refused while a key or a role is being replaced would be dropped.
        "retry_strategy": {"type": "all"},
        # The health check needs the right to list the bucket.
        "healthcheck": {"enabled": False},
    }
    metrics = {"type": "prometheus_exporter", "inputs": ["own_metrics"], "address": f"0.0.0.0:{METRICS_PORT}"}
    return {
        "data_dir": "/vector-data-dir",
        "sources": {"pods": pods, "own_metrics": {"type": "internal_metrics"}},
        "transforms": {"lines": {"type": "remap", "inputs": ["pods"], "source": PROGRAM, "drop_on_error": True}},
        "sinks": {"store": store, "metrics": metrics},
    }


def values(teams: Sequence[str], location: Location, priority_class: str) -> dict[str, Any]:
    """The chart's values."""
    requests = {"cpu": f"{AGENT_SIZE.millicores}m", "memory": f"{AGENT_SIZE.mib}Mi"}
    return {
        "role": "Agent",
        "fullnameOverride": ACCOUNT,
        "customConfig": configuration(teams, location),
        "tolerations": [{"operator": "Exists"}],
        "podPriorityClassName": priority_class,
        "podAnnotations": dict(location.annotations or {}),
        "envFrom": list(location.env_from),
        # Vector would start a thread for each of a GPU node's cores.
        "env": [{"name": "VECTOR_THREADS", "value": "2"}],
        "resources": {"requests": requests, "limits": {"memory": "1Gi"}},
        # A new team's logs are kept only by new pods, so one dead node must not stop the update.
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "50%"}},
        "containerPorts": [{"name": METRICS_PORT_NAME, "containerPort": METRICS_PORT, "protocol": "TCP"}],
        "service": {"enabled": False},
        "serviceHeadless": {"enabled": False},
        # Root owns the log files, and needs no capability to read them.
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        # The chart's defaults also mount /proc and all of /var/lib, which holds every pod's Secrets.
        "defaultVolumes": [{"name": "pod-logs", "hostPath": {"path": _POD_LOGS}}],
        "defaultVolumeMounts": [{"name": "pod-logs", "mountPath": _POD_LOGS, "readOnly": True}],
        "persistence": {"hostPath": {"path": f"/var/lib/{ACCOUNT}"}},
    }
