"""One module for each area: `rows(bench)`, and the sides that it compares.

A side runs in a process of its own, perhaps a peer's, so it imports its libraries itself.
"""

AREAS = (
    "startup",
    "discs",
    "viewer",
    "radiomics",
    "networks",
    "lesions",
    "tabular",
    "training",
    "store",
    "journey",
)
