"""Trained networks with their preprocessing: numbers in, predictions out."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmbp.committee import Committee
from swarmbp.network import Network, Output
from swarmstudy.cluster.cpus import usable_cpus
from swarmstudy.data.dataset import Schema
from swarmstudy.data.encoder import Encoder
from swarmstudy.data.spreadsheet import as_labels
from swarmstudy.errors import listing
from swarmstudy.execution.prepared import Learnt
from swarmstudy.execution.result import StoredModel
from swarmstudy.execution.threads import limit_accelerate, one_thread
from swarmstudy.methods.presets import Settings
from swarmstudy.models.doubts import Doubts

_CHUNK_ROWS = 8192
_MOST_THREADS = 8
_MOST_VOTES = 10_000
# A model of format 1 has no ranges. Z-scores are taken to have run this far either way.
_DEVIATIONS = 3


@dataclass(frozen=True)
class Predictor:
    """Features are (rows, columns), as in `Dataset`."""

    schema: Schema
    settings: Settings
    encoder: Encoder
    committee: Learnt

    def __repr__(self) -> str:
        targets = listing(column.name for column in self.schema.targets)
        inputs, learner = len(self.schema.inputs), self.settings["learner"]
        return f"<{type(self).__name__}: {targets} from {inputs} columns, by {learner}>"

    @classmethod
    def restore(cls, schema: Schema, settings: Settings, stored: StoredModel) -> Self:
        sizes, weights = stored.sizes, np.asarray(stored.weights, np.float32)
        output: Output = settings["output"] if schema.labels else "linear"
        activation = settings.get("activation", Network.activation)  # `naive` has no hidden layer
        networks = [Network(tuple(layers), activation, output) for layers in sizes]
        ends = np.cumsum([network.length for network in networks])
        if ends[-1] != len(weights):
            raise ValueError("the weights do not fit the layer sizes")
        votes = tuple(stored.votes) if stored.votes else None
        if votes and (
            len(votes) != len(networks) or not 0 < min(votes) <= max(votes) <= _MOST_VOTES
        ):
            raise ValueError("the votes do not fit the members")
        members = zip(networks, np.split(weights, ends[:-1]), strict=True)
        encoder = Encoder.of(json.loads(stored.encoder))
        if not len(encoder.low):
            encoder = _with_ranges(encoder, settings["scaling"])
        return cls(schema, settings, encoder, Committee(tuple(members), votes))

    def outputs(self, features: Floats) -> Floats:
        """The committee's outputs (rows, outputs)."""

        def of(piece: Floats) -> Floats:
            return self.committee.outputs(self.encoder.inputs(piece)[:-1])

        pieces = np.array_split(features, range(_CHUNK_ROWS, len(features), _CHUNK_ROWS))
        if len(pieces) == 1 or not isinstance(self.committee, Committee):
            return np.concatenate(list(map(of, pieces)))
        pool = ThreadPoolExecutor(min(_MOST_THREADS, usable_cpus()), initializer=limit_accelerate)
        with one_thread(), pool:  # the products are too small for BLAS's own threads
            return np.concatenate(list(pool.map(of, pieces)))

    def probabilities(self, outputs: Floats) -> Floats:
        """(rows, all the schema's classes)."""
        if getattr(self.committee, "only_votes", False):
            return np.full((len(outputs), self.schema.outputs), np.nan)
        return self.encoder.probabilities(outputs, self.schema.outputs)

    def values(self, features: Floats) -> Floats:
        """In regression, the targets (rows, targets)."""
        return self.encoder.decode(self.outputs(features), self.encoder.origins(features))

    def doubts(self, features: Floats) -> Doubts:
        return Doubts.of(self.schema, self.encoder, features)

    def answers(self, features: Floats) -> pd.DataFrame:
        """`prediction`; `probability_LABEL`s, or a `prediction_TARGET` for each; `warning`."""
        if (labels := self.schema.labels) is not None:
            outputs, titles = self.outputs(features), [f"probability_{label}" for label in labels]
            answer = pd.DataFrame(self.probabilities(outputs), columns=titles)
            written = as_labels(pd.Series(labels)).to_numpy()
            answer.insert(0, "prediction", written[self.encoder.decode(outputs)])
        else:
            predicted = self.values(features)
            answer = pd.DataFrame({"prediction": predicted[:, 0]})
            if predicted.shape[1] > 1:
                answer[[f"prediction_{column.name}" for column in self.schema.targets]] = predicted
        return answer.assign(warning=self.doubts(features).warnings())


def _with_ranges(encoder: Encoder, scaling: str) -> Encoder:
    """As near as the scaling tells them."""
    below, above = {"minmax": (0, 1), "zscore": (-_DEVIATIONS, _DEVIATIONS)}.get(
        scaling, (-np.inf, np.inf)
    )
    low, high = np.empty((2, len(encoder.fill)))
    low[encoder.source] = encoder.center + below * encoder.scale
    high[encoder.source] = encoder.center + above * encoder.scale
    np.minimum.at(low, encoder.ramp_source, encoder.ramp_low)
    np.maximum.at(high, encoder.ramp_source, encoder.ramp_high)
    return replace(encoder, low=low, high=high)
