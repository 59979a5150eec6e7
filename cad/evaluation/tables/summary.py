"""The figures of a comparison on a table: a line for each learner and unlabelled rate."""

from dataclasses import dataclass, replace

from cad.evaluation.tables.paired_tests import paired_tests
from cad.evaluation.tables.trials import Design, Errors
from cad.training.learners import find_learner


@dataclass(frozen=True)
class Summary:
    """Mean test errors. The fields are the columns of ``comparison.csv``; None is empty.

    Attributes:
        initial_error: Before any unlabelled row was used.
        final_sd: The standard deviation of the final error over the trials.
        improvement_pct: 100 (1 - final / initial), for a semi-supervised learner.
        p_paired: Of the change from initial to final, by the plain paired t-test.
        p_corrected: Likewise, corrected for repeated cross-validation.
        against: The learner that this one is set against.
        difference: The final error less that learner's.
    """

    learner: str
    unlabelled_pct: float
    n_trials: int
    initial_error: float
    final_error: float
    final_sd: float
    improvement_pct: float | None = None
    p_paired: float | None = None
    p_corrected: float | None = None
    against: str | None = None
    difference: float | None = None
    difference_p_paired: float | None = None
    difference_p_corrected: float | None = None


def summarise(errors: Errors, design: Design, against: str | None = None) -> list[Summary]:
    """Return a line for each learner and rate."""
    lines = []
    for (name, rate), curves in errors.items():
        initial, final = curves[:, 0], curves[:, -1]
        spread = float(final.std(ddof=1)) if len(final) > 1 else 0.0
        line = Summary(name, rate, len(final), float(initial.mean()), float(final.mean()), spread)
        if find_learner(name).semi_supervised:
            p = paired_tests(final - initial, design.test_to_training)
            gain = 100 * (1 - line.final_error / line.initial_error) if initial.any() else None
            line = replace(line, improvement_pct=gain, p_paired=p.plain, p_corrected=p.corrected)
        if against is not None and against != name:
            differences = final - errors[against, rate][:, -1]
            p = paired_tests(differences, design.test_to_training)
            line = replace(
                line,
                against=against,
                difference=float(differences.mean()),
                difference_p_paired=p.plain,
                difference_p_corrected=p.corrected,
            )
        lines.append(line)
    return lines
