"""The whole list of differences: a row for each cell, one-sided row, variable and attribute."""

HEADER = (
    "dataset", "grade", "cause", "variable", "keys", "base_row", "other_row", "base", "other",
    "message",
)  # fmt: skip

Listing = list[tuple[object, ...]]
