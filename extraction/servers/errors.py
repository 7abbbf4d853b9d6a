"""Why work with a model server cannot go on. A call that merely fails has a `Cause`."""


class ServerError(Exception):
    """The message says what to do, and never holds report text."""


class Unreachable(ServerError):
    """The work should wait, and be tried again."""


class Busy(Unreachable):
    """The server has more work than it will take."""


class Dropped(Unreachable):
    """The server took the request and then hung up. The request itself may be the cause."""


class ModelUnusable(ServerError):
    """The run should stop: trying again will not help."""


class ModelMissing(ModelUnusable):
    """Another server may have it."""
