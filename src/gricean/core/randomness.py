"""The source of random draws."""

import random

shared = random.Random()


def seed(value: int) -> None:
    """Seed the draws of `Distribution.sample` and of undecorated programs with `value`, to repeat them."""
    shared.seed(int(value))
