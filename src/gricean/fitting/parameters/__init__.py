"""Free parameters: how a model declares them, and how a vector of numbers fills them in."""
