"""Which TCGA reports the library's patterns may be tuned on. Fixed before any report was read."""

import hashlib

CANCERS = ("colorectal", "prostate", "kidney")
# No report of this cancer was read until `any_cancer` had been measured on it.
UNREAD_CANCER = "kidney"


def hospital(case_id: str) -> str:
    """The tissue source site: the AA of TCGA-AA-3511."""
    return case_id.split("-")[1]


def is_held_out(case_id: str) -> bool:
    """About one hospital in three, by the hash of its code."""
    return int(hashlib.sha256(hospital(case_id).encode()).hexdigest(), 16) % 3 == 0
