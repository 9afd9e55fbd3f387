"""A file, or a folder, for each check; and the one list of them."""

from foldframe.audit.checks import (
    against,
    apart,
    balance,
    drift,
    duplicates,
    group,
    near_duplicates,
    structure,
    suspect_group,
    suspect_place,
    suspect_time,
    synthetic_rows,
    target_leak,
    time,
    unseen,
)

CHECKS = [
    structure.CHECK,
    group.CHECK,
    against.CHECK,
    apart.CHECK,
    balance.CHECK,
    time.CHECK,
    duplicates.CHECK,
    near_duplicates.CHECK,
    suspect_group.CHECK,
    suspect_time.CHECK,
    suspect_place.CHECK,
    target_leak.CHECK,
    synthetic_rows.CHECK,
    unseen.CHECK,
    drift.CHECK,
]
