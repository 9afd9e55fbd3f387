"""`check`, its report, and what to do about a fault."""
