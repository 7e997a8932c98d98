"""The engine: named tables, the recursion, models and their results. It needs NumPy only."""
