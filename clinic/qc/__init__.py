"""Pure functions from data to results. Nothing here knows of agents."""
