"""Seeds the global generators, so that code which draws on them gives one result."""

import random
import sys

import numpy as np


def seed_chance(seed: int) -> None:
    np.random.seed(seed)
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
