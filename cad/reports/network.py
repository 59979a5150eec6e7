"""What became of a network that was fitted again, in one training or in each fold of many."""

from collections.abc import Sequence
from statistics import fmean

from cad.reports.pages import counted, fixed
from cad.reports.tables import Table
from cad.reports.wording import Metrics

UNLESS_WORSE = (
    "unless, on patients held out among them, its mean sensitivity fell by a standard error or by "
    "five points, or nothing changed"
)


def network_table(accounts: Sequence[Metrics]) -> Table:
    """Return each iteration's errors, as a mean over the trainings that fitted a network."""
    fitted = [account["iterations"] for account in accounts if account["iterations"]]
    rows = [
        [
            "Start" if own[0]["iteration"] is None else str(own[0]["iteration"]),
            f"{fmean(each['pseudo_labels'] for each in own):,.0f}",
            *(_mean([each[rate] for each in own]) for rate in ("fnr", "fpr")),
        ]
        for own in zip(*fitted, strict=True)
    ]
    return Table(
        "The network's iterations, on patients held out within the training set",
        ("Iteration", "Pseudo-labels", "FNR", "FPR"),
        rows,
        "FNR is the share of annotated clusters to which the network gives less than even odds. "
        "FPR is the share of clear excerpts to which it gives more; those were chosen as the "
        "start's likeliest mistakes, so it is no rate for whole images. An excerpt is a square of "
        "about 2 cm, and pseudo-labels are the unread ones that a committee of networks labelled."
        + " All are means over the folds."
        * (len(accounts) > 1),
    )


def verdict(account: Metrics) -> str:
    """Say whether one training kept its network, and why."""
    if not account["iterations"]:
        return (
            "The network was not fitted, since too few patients are annotated to tell whether it "
            "would gain. That takes at least two with a cluster, and two with clear tissue."
        )
    if "sensitivity" not in account:
        return (
            "The new network could not be judged, since too few of its candidates lie on the "
            "annotated clusters or in clear tissue. So the start's is kept as it was. Add some "
            "normal images, or more annotations."
        )
    outcome = "no better, so the start's is kept as it was"
    if account["kept"]:
        has_lost = account["sensitivity"] < account["start_sensitivity"]
        outcome = "kept, since so small a loss is likely to be chance" if has_lost else "kept"
    unplaced = account.get("unplaced")
    return (
        f"On the {counted(account['lesions'], 'cluster')} of held-out patients, the mean "
        "sensitivity at 0.03 to 1 false positives per image is "
        f"{account['start_sensitivity']:.3f} with the start's network and "
        f"{account['sensitivity']:.3f} with the new one (standard error of the difference "
        f"{account['standard_error']:.3f}). The new network is {outcome}."
    ) + (
        f" For {unplaced:,} of those clusters a report gave no place, so each network's best "
        "candidate in the image stood for it."
        if unplaced
        else ""
    )


def networks_of(metrics: Metrics) -> list[Metrics]:
    """Return the account of each fold of an evaluation, if their networks were fitted again."""
    return list((metrics.get("detector") or {}).get("networks", ()))


def folds_verdict(metrics: Metrics) -> str:
    """Say in how many folds the new network was kept, and whether their scores were moved."""
    accounts = networks_of(metrics)
    return (
        "Each fold went on fitting the network on its own training patients, and kept the new one "
        f"{UNLESS_WORSE}. It was kept in {sum(account['kept'] for account in accounts)} of "
        f"{counted(len(accounts), 'fold')}."
    ) + (
        " Before the folds were pooled, each one's odds were multiplied by the factor that brings "
        "its threshold to 0.5, so these scores and thresholds are not those of a trained model."
        if metrics["detector"].get("folds_aligned")
        else ""
    )


def _mean(rates: Sequence[float | None]) -> str:
    known = [rate for rate in rates if rate is not None]
    return fixed(fmean(known) if known else None, 3)
