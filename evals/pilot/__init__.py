"""Shells for the tables of the CDISC pilot study."""
