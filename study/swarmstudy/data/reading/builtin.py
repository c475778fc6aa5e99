"""The datasets that come with scikit-learn, so that nothing is downloaded."""

import numpy as np
import pandas as pd

from swarmstudy.data.reading.frames import from_frame
from swarmstudy.data.reading.table import Table


def builtin_table(name: str) -> Table:
    from sklearn import datasets  # a second to import, so not for users' own files

    if name == "moons":
        points, classes = datasets.make_moons(400, noise=0.25, random_state=0)
        frame = pd.DataFrame({"x1": points[:, 0], "x2": points[:, 1], "class": classes})
        return from_frame(name, frame)
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    if name != "diabetes":
        bunch.frame["target"] = np.asarray(bunch.target_names)[bunch.target]
    return from_frame(name, bunch.frame)
