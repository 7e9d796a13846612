"""A whole study's QC as a plan, with its evidence, status and sign-off; and the demo study."""
