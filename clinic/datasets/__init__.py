"""Datasets with SAS's values, their readers, their specifications and the catalog of names."""
