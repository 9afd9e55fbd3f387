"""Reads report JSON of format 1, which had only sentences. Nothing else takes our text apart."""

import re
from typing import Any

_SUSPICIONS = ("suspect_group", "suspect_time", "suspect_place", "near_duplicates", "target_leak")


def from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """The same report in format 2, with its findings in their order."""
    migrated = data | {"findings": list(map(_finding, data["findings"]))}
    if "recommended" in data:
        migrated |= {
            "rows_lost": None,
            "given_up": _given_up(migrated["findings"], data["recommended"]),
        }
    return migrated


def _finding(old: dict[str, Any]) -> dict[str, Any]:
    statement, _, named = old["message"].partition(" Namely: ")
    lines = (line.partition(" df.") for line in (old["remedy"] or "").splitlines())
    return old | {
        "statement": statement,
        "values": [named] if named else [],
        "fixes": [
            {"advice": advice, "code": f"df.{code}" if code else None} for advice, _, code in lines
        ],
        "is_suspect": old["status"] == "warn" and old["check"] in _SUSPICIONS,
    }


def _given_up(findings: list[dict[str, Any]], chain: str) -> list[str]:
    """The suspects that the recommended chain does not name."""

    def is_named(subject: str) -> bool:
        names = (repr(subject)[1:-1], subject.partition("+")[0])
        return any(re.search(rf"[(\[=' ]{re.escape(name)}[,')\]]", chain) for name in names)

    suspects = (f["subject"] for f in findings if f["is_suspect"] and f["check"] != "target_leak")
    return [subject for subject in dict.fromkeys(suspects) if not is_named(subject)]
