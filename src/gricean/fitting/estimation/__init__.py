"""What is done with a likelihood: maximising it, intervals, cross-validation, sampling and simulation."""
