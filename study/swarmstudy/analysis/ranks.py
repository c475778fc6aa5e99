"""Methods ranked over several datasets."""

import pandas as pd

from swarmstudy.analysis.inference import friedman
from swarmstudy.analysis.summary import sign

_COLUMNS = {
    "method": "str",
    "rank": float,
    "datasets": int,
    "chi2": float,
    "p_value": float,
    "critical_difference": float,
}


def rank_methods(selection: pd.DataFrame) -> pd.DataFrame:
    """By each method's `corrected` score, over the datasets on which every method has one."""
    signed = selection.assign(score=selection["corrected"] * list(map(sign, selection["metric"])))
    scores = signed.pivot(index="dataset", columns="method", values="score").dropna()
    ranks = pd.DataFrame(columns=list(_COLUMNS))
    if min(scores.shape) >= 2:
        test = friedman(scores.to_numpy(float))
        values = [
            scores.columns,
            test.ranks,
            len(scores),
            test.chi2,
            test.p_value,
            test.critical_difference,
        ]
        ranks = pd.DataFrame(dict(zip(_COLUMNS, values, strict=True)))
    return ranks.astype(_COLUMNS).sort_values("rank", ignore_index=True)
