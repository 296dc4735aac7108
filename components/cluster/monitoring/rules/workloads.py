"""The alerts on training and serving. Most read the series that teams' own pods export."""

from gpuyard.components.cluster.monitoring.rules.model import (
    MINUTE,
    PERCENT,
    SECONDS,
    Alert,
    Record,
    Rule,
    number,
    ratio,
)
from gpuyard.spec.thresholds import Thresholds

_POD = "team, workload, pod, node"
_WHERE = "<workload> of <team>, in <pod> on <node>,"


def rules(limits: Thresholds) -> list[Rule]:
    """The alerts on OOM kills, training and serving, with the recording rules that they read."""
    return [_oom_killed(), *_training(limits), *_serving(limits)]


def _oom_killed() -> Alert:
    # A Job's container stays terminated; any other restarts, and then only its last state tells why.
    ended = 'kube_pod_container_status_terminated_reason{reason="OOMKilled"}'
    restarted = (
        'kube_pod_container_status_last_terminated_reason{reason="OOMKilled"} == 1'
        " and on (namespace, pod, container) increase(kube_pod_container_status_restarts_total[15m]) > 0"
    )
    lately = f"({ended} == 1 unless on (namespace, pod, container) {ended} offset 15m == 1) or ({restarted})"
    return Alert(
        "PodOomKilled",
        "warning",
        f"group by (namespace, pod, container) ({lately}) * on (namespace) group_left (team) gpuyard:team:info"
        " * on (namespace, pod) group_left (node)"
        ' topk by (namespace, pod) (1, group by (namespace, pod, node) (kube_pod_info{node!=""}))',
        "Container <container> of <pod>, of <team> on <node>, was killed for using more memory than its limit.",
        "Raise the limit, or use fewer data-loader workers.",
    )


def _training(limits: Thresholds) -> list[Alert]:
    recent, before = (
        f"avg by ({_POD}) (avg_over_time(training_samples_per_second{window}))"
        for window in ("[10m]", "[1h] offset 20m")
    )
    norm = f"max by ({_POD}) (training_gradient_norm)"
    return [
        Alert(
            "TrainingStalled",
            "critical",
            # `> 0` leaves out a job that has made no step yet: a gauge reads 0 until it is first set.
            f"time() - max by ({_POD}) (training_last_step_timestamp_seconds > 0) > {number(limits.training_step)}",
            f"{_WHERE} has made no step for {SECONDS}, and still holds its GPUs.",
            "Look for a rank that has died or hangs.",
        ),
        Alert(
            "TrainingSlowedDown",
            "warning",
            f"1 - {recent} / ({before} > 0) > {ratio(limits.throughput_drop)}"
            f" and on ({_POD}) training_samples_per_second",
            f"{_WHERE} has lost {PERCENT} of its throughput.",
            "Look for a throttled GPU, or a slow store.",
            hold=5 * MINUTE,
        ),
        Alert(
            "TrainingGradientExploded",
            "warning",
            # NaN is above no threshold, and is the one value that differs from itself.
            f"{norm} > {number(limits.gradient_norm)} or {norm} != {norm}",
            f"{_WHERE} has a gradient norm of {{{{ $value | humanize }}}}.",
            "Check the loss, and resume from a checkpoint if it has diverged.",
            hold=2 * MINUTE,
        ),
    ]


def _buckets(histogram: str) -> str:
    return f"sum by (team, workload, le) (rate({histogram}[5m]))"


def _slow(name: str, what: str, buckets: str, quantile: int, limit: float) -> Alert:
    return Alert(
        name,
        "warning",
        f"histogram_quantile({ratio(quantile)}, {buckets}) > {number(limit)}",
        f"<workload> of <team> has a p{quantile} {what} of {SECONDS}.",
        "If requests are waiting, add replicas.",
        hold=5 * MINUTE,
    )


def _serving(limits: Thresholds) -> list[Rule]:
    served = 'team!="", handler!~"/(health.*|ready.*|ping|metrics)"'
    latency, first_token = "gpuyard:serving_latency_bucket:rate5m", "gpuyard:serving_first_token_bucket:rate5m"
    requests = "gpuyard:serving_requests:rate5m"
    failed = f'sum by (team, workload) (rate(http_requests_total{{{served}, status=~"5.."}}[5m]))'
    vllm_latency = _buckets('vllm:e2e_request_latency_seconds_bucket{team!=""}')
    return [
        Record(
            latency,
            f"{vllm_latency} or on (team, workload) {_buckets(f'http_request_duration_seconds_bucket{{{served}}}')}",
        ),
        Record(first_token, _buckets('vllm:time_to_first_token_seconds_bucket{team!=""}')),
        Record(requests, f"sum by (team, workload) (rate(http_requests_total{{{served}}}[5m]))"),
        Record("gpuyard:serving_errors:ratio", f"({failed} or {requests} * 0) / ({requests} > 0)"),
        _slow("ServingLatencyP99", "latency", latency, 99, limits.latency_p99),
        _slow("ServingLatencyP95", "latency", latency, 95, limits.latency_p95),
        _slow("ServingFirstTokenSlow", "time to the first token", first_token, 95, limits.first_token),
        Alert(
            "ServingErrors",
            "critical",
            f"gpuyard:serving_errors:ratio > {ratio(limits.serving_errors)}",
            f"<workload> of <team> fails {PERCENT} of its requests.",
            "Read its log, and roll back a recent change.",
            # Longer than the rate's window, so that one failed request of a quiet service pages nobody.
            hold=10 * MINUTE,
        ),
    ]
