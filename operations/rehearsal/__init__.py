"""Deploys a stack file in the sandbox, and reads back what that made."""
