"""Importing this gives torch.ops.bags: as setup.py has built it, or else through load()."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).parent

if built := list(HERE.glob("bags_ops*.so")):
    torch.ops.load_library(built[0])
else:
    load("bags_ops", [str(HERE / "bags.cu")], is_python_module=False)
bag_sums = torch.ops.bags.bag_sums
