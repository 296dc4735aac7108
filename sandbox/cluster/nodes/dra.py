"""The objects by which NVIDIA's DRA driver offers whole GPUs."""

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.nodes.gpus import product
from gpuyard.spec.catalog import GpuModel

DRIVER = "gpu.nvidia.com"
API_VERSION = "resource.k8s.io/v1"


def device_class() -> Json:
    expression = f"device.driver == '{DRIVER}' && device.attributes['{DRIVER}'].type == 'gpu'"
    return {
        "apiVersion": API_VERSION,
        "kind": "DeviceClass",
        "metadata": {"name": DRIVER},
        "spec": {"selectors": [{"cel": {"expression": expression}}]},
    }


def resource_slice(node: str, gpu: GpuModel, count: int) -> Json:
    attributes = {"type": {"string": "gpu"}, "productName": {"string": product(gpu).replace("-", " ")}}
    device = {"attributes": attributes, "capacity": {"memory": {"value": f"{gpu.memory_gb}Gi"}}}
    return {
        "apiVersion": API_VERSION,
        "kind": "ResourceSlice",
        "metadata": {"name": f"{node}-{DRIVER}"},
        "spec": {
            "driver": DRIVER,
            "nodeName": node,
            "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
            "devices": [{"name": f"gpu-{index}", **device} for index in range(count)],
        },
    }
