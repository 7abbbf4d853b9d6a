"""What can be seen of a value, without its right answer, that bears on whether it is wrong."""

from enum import IntFlag


class Sign(IntFlag):
    """They are stored as one number, so a sign never changes its bit."""

    # Seen while the reports are at hand, and stored with the value.
    UNMENTIONED = 1 << 0
    BESIDE_A_CUE = 1 << 1
    RIVALLED = 1 << 2
    COUNTED = 1 << 3
    ADDED_UP = 1 << 4
    SPLIT_VOTE = 1 << 5
    # Seen in what else is stored of it.
    UNUSABLE = 1 << 6
    ABSTAINED = 1 << 7
    INFERRED = 1 << 8
    PART_OF_A_STAGE = 1 << 9
    POSITIVE = 1 << 10
    MANY_OPTIONS = 1 << 11
    FREE_TEXT = 1 << 12
    UNSUPPORTED = 1 << 13
    CONFLICTING = 1 << 14
    FLAGGED = 1 << 15
    # Seen only beside the study's other values.
    UNUSUAL = 1 << 16
    USUALLY_FOUND = 1 << 17
    CONTRADICTED = 1 << 18
    SECONDED = 1 << 19
    CHANGED = 1 << 20


NO_SIGNS = Sign(0)
