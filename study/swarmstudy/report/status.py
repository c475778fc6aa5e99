"""How far a study has come, from its folder."""

from typing import Any

from swarmstudy.store import sweeps
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.manifest import NAMES


def status_of(folder: ResultsFolder) -> dict[str, Any]:
    state: dict[str, Any] = folder.counts()
    if (manifest := folder.manifest()).total_fits:
        state["sweeps"] = folder.read(manifest, sweeps.standing)
    return state


def status_text(state: dict[str, Any]) -> str:
    lines = ["{done} done, {failed} failed, of {total}".format(**state)]
    for sweep in state.get("sweeps", ()):
        from swarmstudy.report.numbers import best_so_far  # imports SciPy

        dataset, *method = (sweep[name] for name in NAMES)
        line = (
            f"{' '.join(method).strip()} on {dataset}: {sweep['fits']:,} of {sweep['total']:,} fits"
        )
        if sweep["failed"]:
            line += f", {sweep['failed']:,} failed"
        if sweep["best"] is not None:
            best = best_so_far(sweep["score"], sweep["metric"], sweep["best"])
            line += f"; {'best' if sweep['final'] else 'best so far'}: {best}"
        lines.append(line)
    return "\n".join(lines)
