"""Declares the agent: its Deployment, and what each of its duties needs."""
