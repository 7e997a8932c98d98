"""What to ask about a scenario. A listener gathers probabilities; the engine does the arithmetic."""
