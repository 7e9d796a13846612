"""Times clinic against datacompy, and against itself on ten times the rows. See docs/speed.md."""
