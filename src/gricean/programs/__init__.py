"""Probabilistic programs: plain functions that call `sample`, `factor`, `condition` and `observe`."""

from gricean.programs.language import condition, factor, marginal, observe, sample

__all__ = ["condition", "factor", "marginal", "observe", "sample"]
