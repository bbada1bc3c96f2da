"""A search's progress, and how much each parameter mattered."""

from pathlib import Path

import numpy as np
import optuna
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from faunabench.common.optional import as_if_absent

FEWEST_FOR_IMPORTANCE = 10


def plot_progress(study: optuna.Study, subject: str, path: Path) -> None:
    scores = np.array([trial.value for trial in study.trials], float)  # NaN: no score
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(scores, ".", color="tab:gray", label="trial")
    axes.plot(np.fmax.accumulate(scores), drawstyle="steps-post", label="best so far")
    axes.axhline(scores[0], color="tab:orange", linestyle="--", label="starting values")
    axes.set(title=f"Tuning {subject}", xlabel="Trial", ylabel="HOTA on the data tuned on (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=150)


def plot_importance(study: optuna.Study, subject: str, path: Path) -> None:
    scores = [trial.value for trial in study.trials if trial.value is not None]
    figure = Figure(figsize=(7, 1.5 + 0.25 * len(study.best_params)), layout="constrained")
    axes = figure.subplots()
    axes.set_title(f"What matters to {subject}")
    if len(scores) < FEWEST_FOR_IMPORTANCE or len(set(scores)) == 1:
        few = len(scores) < FEWEST_FOR_IMPORTANCE
        reason = "Too few trials to tell" if few else "Every trial scored the same"
        axes.text(0.5, 0.5, reason, horizontalalignment="center")
        axes.set_axis_off()
    else:
        with as_if_absent("sklearn"):  # which only the other evaluators use
            evaluator = optuna.importance.PedAnovaImportanceEvaluator()
        importance = optuna.importance.get_param_importances(study, evaluator=evaluator)
        axes.barh(list(importance), list(importance.values()))
        axes.invert_yaxis()
        axes.set_xlabel("Share of importance (PED-ANOVA)")
    figure.savefig(path, dpi=150)
