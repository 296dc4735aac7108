"""Paved workload_prerequisites for teams: jobs, model servers and notebooks, and the operators that some of them need."""

from gpuyard.components.workloads.component import ModelServer, Notebook, TrainingJob, Workload, team_of_stack

__all__ = ["ModelServer", "Notebook", "TrainingJob", "Workload", "team_of_stack"]
