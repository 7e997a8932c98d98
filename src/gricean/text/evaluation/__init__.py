"""How well listeners read scenarios whose answers are known."""

from gricean.text.evaluation.estimates import Estimate
from gricean.text.evaluation.evaluator import Evaluator, evaluate
from gricean.text.evaluation.results import Evaluation, Result, Run

__all__ = ["Estimate", "Evaluation", "Evaluator", "Result", "Run", "evaluate"]
