"""The sheets or variables of a file, and which of them are inputs, targets and test rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from swarmstudy.data.reading import names
from swarmstudy.data.reading.ranges import Ranges
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError, listing, unknown

# Whether to look for targets that lie apart. A model that is about to predict can do without.
Seeking = Literal["no", "optional", "needed"]

_LEAST_TABLE_ROWS = 5


@dataclass(frozen=True)
class View:
    """How to read a part. Without `rows`, the table's own extent is looked for."""

    in_columns: bool = False
    rows: Ranges = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Part:
    """A sheet, a variable, or all of a plain file. A `hidden` one is read only by name.

    A matrix may have its samples either way round; `has_labels` says whether it shows classes in
    an outer column, and in an outer row.
    """

    name: str
    shape: tuple[int, int]
    read: Callable[[View], Table]
    hidden: bool = False
    has_labels: Callable[[], tuple[bool, bool]] | None = None

    @property
    def is_matrix(self) -> bool:
        return self.has_labels is not None

    @property
    def is_table(self) -> bool:
        return self.shape[1] > 1 and (self.is_matrix or self.shape[0] >= _LEAST_TABLE_ROWS)

    def __str__(self) -> str:
        return f"'{self.name}' ({self.shape[0]} × {self.shape[1]})"


@dataclass(frozen=True)
class Side:
    """The parts that hold the training rows, or the test rows."""

    inputs: list[Part] = field(default_factory=list)
    targets: list[Part] = field(default_factory=list)

    def __add__(self, other: "Side") -> "Side":
        return Side(self.inputs + other.inputs, self.targets + other.targets)

    @property
    def parts(self) -> list[Part]:
        return self.inputs + self.targets


@dataclass(frozen=True, eq=False)
class Contents:
    """`unreadable` names the objects and arrays that are no table, and `scalars` the rest."""

    file: str
    parts: list[Part]
    kind: Literal["sheet", "variable"] | None = None
    unreadable: list[str] = field(default_factory=list)
    scalars: list[str] = field(default_factory=list)

    @property
    def offered(self) -> list[Part]:
        return [part for part in self.parts if part.shape[0] and not part.hidden] or self.parts[:1]

    def named(self, wanted: Sequence[str | int]) -> list[Part]:
        """None in a plain file, as the names are then meant for another."""
        return [self._named(each) for each in wanted] if self.kind else []

    def _named(self, wanted: str | int) -> Part:
        by_name = {part.name: part for part in self.parts}
        if wanted in by_name:
            return by_name[str(wanted)]
        if self.kind == "sheet" and str(wanted).isdecimal() and 1 <= int(wanted) <= len(self.parts):
            return self.parts[int(wanted) - 1]
        if wanted in self.unreadable:
            raise self._cannot_read(str(wanted))
        raise unknown(f"{self.kind} in {self.file}", str(wanted), by_name)

    def training_side(self, asked: Side, taken: list[Part], targets: Seeking) -> Side:
        """What was `asked` for, completed where that is plain. `taken` parts have another use."""
        free = [part for part in self.offered if part not in asked.parts + taken]
        testing = all(names.is_test_part(part.name) for part in asked.inputs or free)
        free = [part for part in free if names.is_test_part(part.name) == testing]
        seek = targets == "needed" or (targets == "optional" and not asked.inputs)
        side = self._by_name(asked, free, seek)
        if side.targets or targets != "needed":
            return side
        lost = [name for name in self.unreadable if names.is_targets_part(name)]
        if names.is_targets_part(side.inputs[0].name) and not asked.inputs:
            lost += filter(names.is_inputs_part, self.unreadable)
        if lost:
            raise self._cannot_read(lost[0])
        if self.kind == "sheet" and asked.inputs:
            return side
        partners = [p for p in free if p not in side.inputs and _could_pair(side.inputs[0], p)]
        if partners and (self.kind == "sheet" or len(free) > 2 or partners[0].is_table):
            raise self._which()
        return Side(side.inputs, partners)

    def test_side(self, training: Side, asked: Side) -> Side:
        """The twins of the training parts that are named as a test; none unless all are there."""
        free = [part for part in self.offered if part not in training.parts + asked.parts]
        tests = [part for part in free if names.is_test_part(part.name)]
        targets = [part for part in tests if names.is_targets_part(part.name)]
        inputs = asked.inputs or [part for part in tests if part not in targets]
        side = Side(inputs, asked.targets or (targets if training.targets else []))
        if asked.parts:
            return side
        if [len(side.inputs), len(side.targets)] != [len(training.inputs), len(training.targets)]:
            return Side()
        ours, theirs = training.inputs[0].shape, side.inputs[0].shape
        return side if ours[0] == theirs[0] or ours[1] == theirs[1] else Side()

    def _by_name(self, asked: Side, free: list[Part], seek_targets: bool) -> Side:
        inputs, targets = asked.inputs, asked.targets
        usual = [part for part in free if names.is_targets_part(part.name)]
        others = inputs or [part for part in free if part not in usual]
        # A sheet called "output" often holds an old model's, unless another is called "input".
        paired = any(part.is_matrix or names.is_inputs_part(part.name) for part in others)
        if seek_targets and not targets and len(usual) == 1 and paired:
            targets = usual
        free = [part for part in free if part not in targets]
        if not inputs:
            inputs = [part for part in free if part.is_table] or free
            if len(inputs) > 1 and targets:
                inputs = [part for part in inputs if names.is_inputs_part(part.name)]
            if len(inputs) != 1:
                raise self._which()
        return Side(inputs, targets)

    def _which(self) -> UserError:
        advice = "Choose with --sheet, and name any others in --target-sheet or --test-sheet."
        if self.kind == "variable":
            advice = (
                "Name the inputs with --inputs, and give --target the variable of targets or"
                " their column's position."
            )
        return UserError(f"{self.file} holds {listing(self.offered)}. {advice}")

    def _cannot_read(self, name: str) -> UserError:
        return UserError(
            f"{self.file}: '{name}' is no matrix or list of text, and cannot be read. Save it as"
            " one, with double() or cellstr(), or save a table with writetable."
        )


def _could_pair(inputs: Part, targets: Part) -> bool:
    if inputs.is_matrix:
        return bool((set(inputs.shape) - {1}) & set(targets.shape))
    return abs(inputs.shape[0] - targets.shape[0]) <= 1  # one of them may have a header
