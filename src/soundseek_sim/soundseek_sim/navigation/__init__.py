"""The navigation benchmark: agents, scenarios, one run, and many."""
