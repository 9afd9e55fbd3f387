"""The checker: a file for each check, and the report that gathers their findings."""
