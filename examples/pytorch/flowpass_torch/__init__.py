"""Plans the memory and the time of PyTorch programs with flowpass."""
from .costs import roofline, timed
from .cuda import cuda_graph
from .describe import to_json
from .programs import predicted_peak, reorder, split
from .tool import run_tool
from .training import BudgetWarning, Plan, backend, partitioner

__all__ = [
    "BudgetWarning",
    "Plan",
    "backend",
    "cuda_graph",
    "partitioner",
    "predicted_peak",
    "reorder",
    "roofline",
    "run_tool",
    "split",
    "timed",
    "to_json",
]
