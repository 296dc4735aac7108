# A small cluster on which to run train.py. The example in ../serving deploys to it too.
config:
  gpuyard:cluster:
    name: lab
    protect: false
    existing: {context: lab, distribution: rke2, storageClass: local-path}
    pools:
      gpu:
        hardware: {gpu: L4, gpus: 1, cpu: 16, memory: 64Gi}
        nodes: [gpu-01, gpu-02]
      cpu:
        hardware: {cpu: 16, memory: 64Gi}
        nodes: [cpu-01, cpu-02]
        queued: false
    storage:
      shared: {kind: nfs, server: nas.lab.example, path: /export/shared, size: 1Ti}
    teams:
      research:
        groups: {ml-research: scientist, ml-serving: engineer}
        quota: {gpu: 2}
        volumes: {shared: write}
