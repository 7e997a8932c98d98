"""The default listener and its baselines, whose probabilities come from an entailment model."""
