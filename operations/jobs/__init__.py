"""A job's life after it is submitted, under the team's own role. Nothing here imports Pulumi or pydantic."""
