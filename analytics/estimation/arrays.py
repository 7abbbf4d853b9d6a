"""The type of array that the statistics share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
