"""Columns of the rules' tables that several kernels read, as arrays."""

import numpy as np

from craftworld.rules import GOODS, TASKS

PICK_NEEDED = np.array([task.needs.get("pick", 0) for task in TASKS])
IS_VITAL = np.array([good.section == "vitals" for good in GOODS])
