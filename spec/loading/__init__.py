"""Loads a stack file into the models, and reports a finding for everything that is wrong with its text or its keys."""
