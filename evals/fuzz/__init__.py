"""Seeded damage to files of our own making, for every parser: `python -m evals.fuzz`."""
