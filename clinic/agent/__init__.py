"""The agent runtime. It knows nothing clinical, and its guarantees hold with any model."""
