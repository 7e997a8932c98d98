"""The paper's listeners, whose probabilities are a language model's answers to prompts."""
