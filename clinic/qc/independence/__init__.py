"""Whether the two sides of a dual programming were independent, from what each one did."""
