"""What deploying a stack file would do to those who already use the cluster. These checks only read."""
