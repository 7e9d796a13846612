"""From a reading to the tool calls that answer it, and to nothing less than all of it."""
