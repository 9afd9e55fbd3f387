"""Plain loops that say what the right answer is. They share no code with the package."""

import itertools
import math
from collections import Counter


def imbalance(folds, classes, k):
    totals, cells = Counter(classes), Counter(zip(folds, classes, strict=True))
    errors = [(k * cells[f, c] / n - 1) ** 2 for f in range(k) for c, n in totals.items()]
    return math.sqrt(sum(errors) / len(errors))


def cost(counts, labels, shares):
    total = 0
    for c in range(len(counts[0])):
        rows = sum(group[c] for group in counts)
        for part, share in enumerate(shares):
            held = sum(g[c] for g, label in zip(counts, labels, strict=True) if label == part)
            total += (held / (rows * share / sum(shares)) - 1) ** 2
    return total


def least_cost(counts, shares):
    placings = itertools.product(range(len(shares)), repeat=len(counts))
    return min(cost(counts, p, shares) for p in placings if len(set(p)) == len(shares))


def sides_of(labels):
    """Each split of a column, as its sides in order of time."""
    rows = {}
    for row, label in enumerate(labels):
        if label is not None:
            rows.setdefault(label, []).append(row)
    if all(isinstance(label, str) for label in rows):
        return [[rows[role] for role in ("train", "valid", "test") if role in rows]]
    return [
        [[row for other in rows if other != label for row in rows[other]], rows[label]]
        for label in sorted(rows)
        if label != -1
    ]


def crossing_rows(labels, keys):
    found = set()
    for sides in sides_of(labels):
        for one, other in itertools.permutations(sides, 2):
            theirs = {keys[row] for row in other} - {None}
            found |= {row for row in one if keys[row] in theirs}
    return sorted(found)


def is_out_of_balance(labels, classes, tolerance=0.1):
    for sides in sides_of(labels):
        overall = Counter(classes[row] for side in sides for row in side)
        for side in sides:
            found = Counter(classes[row] for row in side)
            for label, rows in overall.items():
                expected = rows * len(side) / overall.total()
                if abs(found[label] - expected) > max(1, tolerance * expected) + 1e-9:
                    return True
    return False


def is_out_of_order(labels, start, reach=None, gap=0, series=None):
    reach, series = reach or start, series or [0] * len(start)
    return any(
        series[a] == series[b] and reach[a] + gap >= start[b]
        for sides in sides_of(labels)
        for earlier, later in itertools.combinations(sides, 2)
        for a in earlier
        for b in later
    )


def overlapping_rows(labels, start, reach, embargo=0):
    return sorted(
        {
            a
            for sides in sides_of(labels)
            for earlier, later in itertools.combinations(sides, 2)
            for a in earlier
            for b in later
            if start[a] <= reach[b] + embargo and reach[a] >= start[b]
        }
    )


def fewest_to_remove(train, valid, start, reach, gap=0):
    options = []
    for cut in [*sorted({start[row] for row in valid}), math.inf]:
        late = [row for row in train if reach[row] + gap >= cut]
        options.append(sorted(late + [row for row in valid if start[row] < cut]))
    return min(options, key=len)
