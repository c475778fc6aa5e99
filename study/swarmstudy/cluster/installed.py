"""Whether Ray is installed. pyproject.toml leaves it out where it has no wheel."""

from importlib.util import find_spec

from swarmstudy.errors import UserError


def has_ray() -> bool:
    found = find_spec("ray")
    return bool(found and found.origin)  # any folder called ray is found too, with no origin


def require_ray(what: str) -> None:
    if not has_ray():
        raise UserError(
            f"{what} needs Ray, which is not installed: it has no release for Intel Macs, Windows"
            " on ARM or the newest Python.\n`swarmstudy run` without --cluster works here."
        )
