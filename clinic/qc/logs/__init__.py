"""Checks of SAS and R logs."""
