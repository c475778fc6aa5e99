"""Whether an estimator suits the data, and takes the parameters that it is given."""

import inspect
from contextlib import suppress

from sklearn.utils import get_tags

from swarmstudy.data.dataset import Schema
from swarmstudy.errors import UserError, last_line, unknown
from swarmstudy.execution.sklearn_models import estimator_class, parameters
from swarmstudy.methods.method import PARAMS, Method


def check_estimator(method: Method, schema: Schema) -> None:
    classify = schema.labels is not None
    kind, given = estimator_class(method, classify), parameters(method)
    named = inspect.signature(kind).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in named.values())
    if not takes_any and (strange := given.keys() - named.keys()):
        raise unknown("setting", PARAMS + min(strange), [PARAMS + each for each in named])
    if isinstance(given.get("class_weight"), dict):
        raise UserError(
            "'params.class_weight' cannot be a table, as the estimator sees class numbers, and not"
            ' the labels. Give "balanced".'
        )
    try:
        estimator = kind(**given)
        # scikit-learn would check values only when fitting, so in every trial anew.
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except Exception as error:
        raise UserError(f"{kind.__name__} refuses its 'params': {last_line(error)}") from None
    with suppress(AttributeError):  # a plain class does not say what it is for
        if get_tags(estimator).estimator_type not in (
            None,
            "classifier" if classify else "regressor",
        ):
            raise UserError(f"{kind.__name__} cannot do {schema.task}.")


def is_measure(key: str, method: Method, schema: Schema) -> bool:
    """For a parameter that was allowed a fraction. If nothing checked that, its default tells."""
    kind, name = estimator_class(method, schema.labels is not None), key.removeprefix(PARAMS)
    if name in getattr(kind, "_parameter_constraints", ()):
        return True
    parameter = inspect.signature(kind).parameters.get(name)
    return parameter is not None and isinstance(parameter.default, float)
