"""The clinical side of the agent: its tools, what it may search, and the mock model."""
