# Trains on a GPU, and registers the model in MLflow only if it is accurate enough. For the team research:
#   kubectl -n research create -f pipeline.yaml
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: train-
spec:
  entrypoint: pipeline
  arguments:
    parameters: [{name: least-accuracy, value: "0.9"}]
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  templates:
    - name: pipeline
      steps:
        - - {name: train, template: train}
        - - name: gate
            template: gate
            arguments:
              parameters: [{name: accuracy, value: "{{steps.train.outputs.parameters.accuracy}}"}]
        - - name: register
            template: register
            arguments:
              parameters: [{name: accuracy, value: "{{steps.train.outputs.parameters.accuracy}}"}]
              artifacts: [{name: model, from: "{{steps.train.outputs.artifacts.model}}"}]

    - name: train
      # With this label, the step's pod waits in the team's queue for the pool `gpu`. It needs no toleration.
      metadata:
        labels: {kueue.x-k8s.io/queue-name: gpu}
      outputs:
        parameters: [{name: accuracy, valueFrom: {path: /tmp/accuracy}}]
        artifacts: [{name: model, path: /tmp/model.pt}]
      script:
        image: nvcr.io/nvidia/pytorch:25.12-py3
        command: [python]
        env: [{name: USER, value: trainer}]
        resources:
          requests: {cpu: "4", memory: 16Gi}
          limits: {nvidia.com/gpu: "1", memory: 16Gi}
        securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        source: |
          import torch

          torch.manual_seed(0)
          device = "cuda" if torch.cuda.is_available() else "cpu"
          points = torch.randn(5000, 16, device=device)
          labels = (points @ torch.randn(16, device=device) > 0).long()
          model = torch.nn.Linear(16, 2).to(device)
          optimizer = torch.optim.SGD(model.parameters(), lr=1)
          for _ in range(200):
              optimizer.zero_grad()
              torch.nn.functional.cross_entropy(model(points[:4000]), labels[:4000]).backward()
              optimizer.step()
          accuracy = (model(points[4000:]).argmax(1) == labels[4000:]).float().mean().item()
          torch.save(model.state_dict(), "/tmp/model.pt")
          with open("/tmp/accuracy", "w") as file:
              file.write(f"{accuracy:.4f}")

    - name: gate
      inputs:
        parameters: [{name: accuracy}]
      script:
        image: ghcr.io/mlflow/mlflow:v3.10.1-full
        command: [python]
        securityContext: *restricted
        source: |
          accuracy, least = float("{{inputs.parameters.accuracy}}"), float("{{workflow.parameters.least-accuracy}}")
          if not accuracy >= least:
              raise SystemExit(f"The accuracy is {accuracy}, below {least}.")

    - name: register
      inputs:
        parameters: [{name: accuracy}]
        artifacts: [{name: model, path: /tmp/model.pt, mode: 292}]
      script:
        image: ghcr.io/mlflow/mlflow:v3.10.1-full
        command: [python]
        env: [{name: USER, value: trainer}]
        envFrom: [{configMapRef: {name: mlflow}}]
        securityContext: *restricted
        source: |
          import mlflow

          mlflow.set_experiment("classifier")
          with mlflow.start_run():
              mlflow.log_metric("accuracy", float("{{inputs.parameters.accuracy}}"))
              mlflow.log_artifact("/tmp/model.pt", "model")
              mlflow.register_model(mlflow.get_artifact_uri("model"), "classifier")
