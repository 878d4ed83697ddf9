"""Plans the memory and the time of PyTorch programs with flowpass."""
from .costs import roofline
from .describe import to_json
from .programs import predicted_peak, reorder, split
from .tool import run_tool

__all__ = [
    "predicted_peak",
    "reorder",
    "roofline",
    "run_tool",
    "split",
    "to_json",
]
