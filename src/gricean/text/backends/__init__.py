"""How to run a model."""
