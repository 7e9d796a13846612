"""The default model: rules that read everyday questions, and decline the rest."""

from clinic.toolbox.mock.model import MockLLM

__all__ = ["MockLLM"]
