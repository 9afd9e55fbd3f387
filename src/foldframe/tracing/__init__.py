"""`trace`: what a function's outputs depend on, found by running it on altered copies."""
