# The cluster of tests/support/nodes. Its untainted node, system-01, is in no pool.
config:
  gpuyard:cluster:
    name: lab
    protect: false
    existing:
      context: lab
      distribution: kubeadm
      storageClass: disks
      installed: [gpu-operator]
      oidc: {issuer: "https://login.lab.example", clientId: lab}
    monitoring: {existing: {namespace: monitoring}}
    operators: {jobset: true}
    pools:
      gpu:
        hardware: {gpu: L4, gpus: 1, cpu: 2, memory: 4Gi}
        nodes: [gpu-01, gpu-02]
        # Only a job for which a test has the exporter serve series can be idle.
        idleGpus: {warnAfter: 5s, stopAfter: 30s}
    prices: {gpu: 36}
    waivers: {idle-gpus-soon: The tests cannot wait for an hour.}
    storage:
      shared: {kind: nfs, server: nas.lab.example, path: /shared, size: 1Gi}
    teams:
      physics:
        groups: {scientists: scientist, engineers: engineer, viewers: viewer}
        podSecurity: restricted
        quota: {gpu: 2}
        volumes: {shared: write}
      biology:
        groups: {biologists: scientist}
        quota: {gpu: 0}
