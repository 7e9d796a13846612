"""The agent's evals: cases that are data, judged by code and never by a model."""

from clinic.eval.case import EvalCase

__all__ = ["EvalCase"]
