"""The workloads that teams run: training jobs, model servers and notebooks."""

from gpuyard.components.workloads.component import ModelServer, Notebook, TrainingJob, Workload, team_of_stack

__all__ = ["ModelServer", "Notebook", "TrainingJob", "Workload", "team_of_stack"]
