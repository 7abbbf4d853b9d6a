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


def is_unread(cancer: str, case_id: str) -> bool:
    """Held out, and not among the hospitals that were read later.

    Half of the prostate and kidney ones were released by this rule, which was fixed before any
    held-out report was read. The colorectal ones were read to explain their misses.
    """
    digest = hashlib.sha256(f"release {hospital(case_id)}".encode()).hexdigest()
    return is_held_out(case_id) and cancer != "colorectal" and int(digest, 16) % 2 == 0
