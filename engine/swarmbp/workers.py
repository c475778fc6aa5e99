"""Who does a trial's costly steps: scoring genomes, and training members. Fan-out plugs in here."""

from collections.abc import Callable
from typing import TypeVar

# An array or a list, which can be sliced into shares.
Items = TypeVar("Items")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """This is one process alone.

    A task must pickle, and treat every item as it would alone. `products` is a rough count of
    multiplications, which changes no result.
    """

    def share(self, task: Callable[[Items], Result]) -> Callable[[Items], list[Result]]:
        """The task as a function that cuts its items into shares, and has a result for each."""
        return lambda items: [task(items)]

    def share_once(
        self, task: Callable[[list[Item]], list[Result]], items: list[Item], products: int
    ) -> list[Result]:
        """A result for each item."""
        return task(items)

    def expect(self, items: int, products: int) -> None:
        """Early word of a call of `share_once`."""

    def take_count(self) -> int:
        """The most processes that shared one step since this was last asked."""
        return 1


ALONE = Workers()
