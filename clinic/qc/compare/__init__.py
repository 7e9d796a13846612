"""Dataset comparison: what differs between production and QC, why, and how much it matters."""
