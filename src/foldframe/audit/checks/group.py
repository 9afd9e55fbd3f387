"""The group check: no key is on two sides of a split."""

from foldframe.audit.checks.check import Check
from foldframe.audit.checks.shared.shared_keys import SharedKeys
from foldframe.audit.words import Argument

NAME = "group"

CHECK = Check(
    NAME,
    lambda request: SharedKeys(request, NAME, request.groups).run(),
    is_asked=lambda request: bool(request.groups),
    asked_by=Argument("group"),
    options=["group"],
    judges_splits=True,
    flag=lambda request, *given: SharedKeys(request, NAME, request.groups).flag(*given),
)
