"""OncoDesk without a screen."""

import os

__version__ = "0.2.0"

# The matrices here are small. OpenBLAS's threads gain nothing on them, and spin on cores that others need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
