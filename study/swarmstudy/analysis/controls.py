"""Which methods differ in nothing but their search, and so show what the search contributes."""

import json
from dataclasses import fields

from swarmbp.recipe import Search
from swarmstudy.manifest import Variant
from swarmstudy.presets import Settings

_BUDGET = tuple(f"search.{field.name}" for field in fields(Search) if field.name != "algorithm")


def control_pairs(variants: list[Variant]) -> list[tuple[int, int]]:
    """Positions of (a variant that searches, the same with no search or with random draws)."""
    plain: dict[str, int] = {}
    drawn: dict[str, int] = {}
    for at, variant in reversed(list(enumerate(variants))):
        algorithm = variant.settings.get("search.algorithm")
        if algorithm == "none":
            plain[_key(variant.settings, ())] = at
        elif algorithm == "random":
            drawn[_key(variant.settings, _BUDGET)] = at
    pairs = []
    for at, variant in enumerate(variants):
        if variant.settings.get("search.algorithm", "none") not in ("none", "random"):
            found = (
                plain.get(_key(variant.settings, ())),
                drawn.get(_key(variant.settings, _BUDGET)),
            )
            pairs += [(at, control) for control in found if control is not None]
    return pairs


def _key(settings: Settings, search_keys: tuple[str, ...]) -> str:
    kept = (
        key for key in settings if key in search_keys or not key.startswith(("search.", "init"))
    )
    return json.dumps({key: settings[key] for key in kept}, sort_keys=True)
