"""What a stack file provides and costs, and what a change to it would disrupt."""
