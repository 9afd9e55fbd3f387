"""The drift check."""

from foldframe.audit.checks.drift.check import CHECK

__all__ = ["CHECK"]
