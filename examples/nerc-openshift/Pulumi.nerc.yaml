# NERC's teaching cluster: OpenShift 4.19 with three kinds of GPU. Ported from the `overlays/nerc-ocp-edu` folders of
# github.com/OCP-on-NERC/nerc-ocp-config, at c257b1cf. It has been rehearsed, and never run on that cluster.
#
# The source lists no nodes, users or course projects. What is made up is marked so.
config:
  gpuyard:cluster:
    name: nerc-ocp-edu
    existing:
      context: nerc-ocp-edu  # made up
      distribution: openshift
      storageClass: ocs-external-storagecluster-ceph-rbd
      installed:
        gpu-operator: {namespace: nvidia-gpu-operator}
        # The source has the Kueue of OpenShift AI 2.22, with v1beta1 queues. gpuyard needs v1beta2, so this assumes
        # a move to the Red Hat build of Kueue 1.3.
        kueue: {namespace: openshift-kueue-operator}
        cert-manager: true
        keda: {namespace: openshift-keda}

    # The cards and taints are the source's. The nodes' number and size are made up. Its GPU Operator tolerates only
    # these taints, so gpuyard adds none of its own.
    pools:
      v100:
        selector: {nvidia.com/gpu.product: Tesla-V100-PCIE-32GB}
        nodes: 5
        hardware: {gpu: Tesla-V100-PCIE-32GB, gpus: 1, cpu: 80, memory: 384Gi}
        tainted: false
        taints: ["nvidia.com/gpu.product=Tesla-V100-PCIE-32GB:NoSchedule"]
      a100:
        selector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB}
        nodes: 1
        hardware: {gpu: NVIDIA-A100-SXM4-40GB, gpus: 4, cpu: 128, memory: 1Ti}
        tainted: false
        taints: ["nvidia.com/gpu.product=NVIDIA-A100-SXM4-40GB:NoSchedule"]
      h100:
        selector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
        nodes: {min: 0, max: 2}
        hardware: {gpu: NVIDIA-H100-80GB-HBM3, gpus: 4, cpu: 512, memory: 1536Gi}
        tainted: false
        taints: ["nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3:NoSchedule"]

    # gpuyard's Prometheus runs beside OpenShift's, with a volume of the same size.
    monitoring: {size: 200Gi}

    # The stock image is built with CUDA 13, which has no kernels for the V100. This older one has not been tried.
    validation: {image: "nvcr.io/nvidia/pytorch:24.12-py3"}

    teams:
      # The source's three ClusterQueues, which have no cohort. The name is from its RBAC file. That the class has one
      # namespace, and its group, are made up.
      gpu-class:
        adopt: true
        admission: warn
        network: warn
        groups: {gpu-class: scientist}
        quota: {v100: 5, a100: 1, h100: 0}
        borrow: false
      # OpenShift AI's notebooks. The limits are those of the source's `ope-course-quota`, which allows no GPU.
      rhods-notebooks:
        adopt: true
        admission: warn
        network: warn
        limits: {cpu: 1000, memory: 3000000Mi, storage: 10Ti, claims: 600}

    waivers:
      own-gpu-operator: The ClusterPolicy tolerates the three nvidia.com/gpu.product taints.
