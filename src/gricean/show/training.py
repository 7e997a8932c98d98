"""What training achieved, in a few lines."""

from collections.abc import Iterator

from gricean.core.errors import listing
from gricean.text.training.calibration import FEWEST_TO_CALIBRATE
from gricean.text.training.loop import Trained


def summary(trained: Trained) -> Iterator[str]:
    """The new strategies, the held-out scores before and after, and the calibration."""
    if trained.new_strategies:
        yield f"New strategies: {listing(trained.new_strategies, most=100)}."
    yield f"{f'On {trained.held_out:,} held-out scenarios':32} before   after"
    for name, before, after in zip(trained.before._fields, trained.before, trained.after, strict=True):
        if before is not None:
            yield f"  {name.replace('_', ' '):30} {before:6.3f}  {after:6.3f}"
    if trained.scales:
        scales = ", ".join(f"{name} by {scale:.2f}" for name, scale in trained.scales.items())
        yield f"Calibration scaled the outputs: {scales}."
    else:
        yield f"Not calibrated: that takes {FEWEST_TO_CALIBRATE} held-out scenarios."
