"""The catalogue of rules, and the variables of the standard."""
