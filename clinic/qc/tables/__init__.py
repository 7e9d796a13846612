"""Read RTF tables, recompute them from a shell, and check or compare them cell by cell."""
