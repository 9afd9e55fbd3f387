"""What the probes have seen, as data."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

from foldframe.tracing.outputs import Move
from foldframe.tracing.variant import Variant


class Kind(Enum):
    """The worst comes first."""

    OWN_TARGET = auto()
    LATER_ROWS = auto()
    TARGETS_OF_ITS_TIME = auto()
    TARGETS_INSIDE_THE_GAP = auto()
    OTHER_TARGETS = auto()
    OTHER_TARGETS_IN_TRAINING = auto()
    HELD_OUT_FEATURES = auto()
    RANDOM = auto()
    UNMATCHED = auto()
    OWN_TARGET_IN_TRAINING = auto()
    LATER_TRAINING_ROWS = auto()
    STEP_AHEAD = auto()
    NUMBER_OF_ROWS = auto()

    @property
    def is_accusing(self) -> bool:
        return self.value < Kind.RANDOM.value


@dataclass(frozen=True)
class Evidence:
    """A `subject` moved between two variants. One that could not be judged has none of the rest."""

    kind: Kind
    subject: Hashable
    before: Variant | None = None
    after: Variant | None = None
    move: Move | None = None
