"""A wide table's principal components, which stand in for its thousands of columns."""

import numpy as np

from swarmbp.base import Floats

_MOST_ROWS = 2000
_DIGITS = 6


def principal_components(inputs: Floats, count: int) -> tuple[Floats, Floats]:
    """Inputs (columns, rows) -> a projection (columns, components), and the mean that it gives.

    Each component is divided by the root of its deviation: spectra carry their information in small
    ones, and full whitening would raise the noise as well.
    """
    sample = inputs[:, :: -(-inputs.shape[1] // _MOST_ROWS)].astype(np.float64)
    centred = sample - (mean := sample.mean(1))[:, None]
    squares, mixtures = np.linalg.eigh(centred.T @ centred)  # rows are fewer than columns
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1][:count]
    if not len(kept):
        return np.zeros((len(inputs), 1)), np.zeros(1)
    variances = squares[kept] / centred.shape[1]
    gains = variances**-0.25
    gains /= np.sqrt((gains**2 * variances).mean())
    projection = centred @ (mixtures[:, kept] * gains / np.sqrt(squares[kept]))
    # Every trial stores it as text.
    projection = projection.round(_DIGITS - int(np.log10(np.abs(projection).max())))
    return projection, mean @ projection
