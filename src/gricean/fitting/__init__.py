"""Fit a model's free parameters to an experiment. Declaring them needs NumPy alone; fitting needs JAX."""
