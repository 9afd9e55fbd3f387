"""The balance check."""

from foldframe.audit.checks.balance.check import CHECK

__all__ = ["CHECK"]
