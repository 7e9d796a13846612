"""The tools, each a function of a `Workspace` and its arguments. `contracts` declares them."""
