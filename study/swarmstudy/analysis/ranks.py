"""Methods ranked over several datasets."""

import pandas as pd

from swarmstudy.analysis.inference import friedman
from swarmstudy.execution.metrics import METRICS

_COLUMNS = {"method": "str", "rank": float, "datasets": int}
_COLUMNS |= dict.fromkeys(["chi2", "p_value", "critical_difference"], float)


def rank_methods(selection: pd.DataFrame) -> pd.DataFrame:
    """By each method's `corrected` score, over the datasets on which every method has one."""
    signs = [METRICS[metric].sign for metric in selection["metric"]]
    signed = selection.assign(score=selection["corrected"] * signs)
    scores = signed.pivot(index="dataset", columns="method", values="score").dropna()
    ranks = pd.DataFrame(columns=list(_COLUMNS))
    if min(scores.shape) >= 2:
        test = friedman(scores.to_numpy(float))
        ranks = pd.DataFrame({"method": scores.columns, "rank": test.ranks})
        ranks = ranks.assign(datasets=len(scores), chi2=test.chi2, p_value=test.p_value)
        ranks["critical_difference"] = test.critical_difference
    return ranks.astype(_COLUMNS).sort_values("rank", ignore_index=True)
