"""The source of random draws."""

import random

shared = random.Random()


def seed(value: int) -> None:
    """Make every later draw repeatable: those of `Distribution.sample`, and of undecorated programs."""
    shared.seed(int(value))
