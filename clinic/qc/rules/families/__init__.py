"""One implementation for each family of rules. The catalogue fills in their fields."""
