"""What the nodes share: parameters, messages, start and stop."""
