"""Tables of trials: their description, their columns, and the task that they record."""
