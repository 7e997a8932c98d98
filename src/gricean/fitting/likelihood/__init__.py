"""The probability of the trials, given the parameters. Everything here needs JAX."""
