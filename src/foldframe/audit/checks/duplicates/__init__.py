"""The duplicates check."""

from foldframe.audit.checks.duplicates.check import CHECK

__all__ = ["CHECK"]
