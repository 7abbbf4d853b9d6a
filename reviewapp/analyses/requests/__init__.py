"""What each kind of analysis was asked, with its inputs as they then stood."""

from reviewapp.analyses.requests.base import Input, Request
from reviewapp.analyses.requests.cohorts import (
    BaselineRequest,
    CohortRequest,
    CoxRequest,
    CurvesRequest,
    DescriptionRequest,
    SurvivalRequest,
    UnivariateRequest,
)
from reviewapp.analyses.requests.present import Present
from reviewapp.analyses.requests.rounds import RoundRequest
from reviewapp.analyses.requests.runs import (
    BenchmarkRequest,
    CodesPin,
    ConsensusRequest,
    GridRequest,
    StabilityRequest,
    pins_of,
)

__all__ = [
    "KINDS",
    "BaselineRequest",
    "BenchmarkRequest",
    "CodesPin",
    "CohortRequest",
    "ConsensusRequest",
    "CoxRequest",
    "CurvesRequest",
    "DescriptionRequest",
    "GridRequest",
    "Input",
    "Present",
    "Request",
    "RoundRequest",
    "StabilityRequest",
    "SurvivalRequest",
    "UnivariateRequest",
    "pins_of",
]

_REQUESTS: list[type[Request]] = [
    RoundRequest,
    BenchmarkRequest,
    StabilityRequest,
    ConsensusRequest,
    BaselineRequest,
    DescriptionRequest,
    CurvesRequest,
    UnivariateRequest,
    CoxRequest,
    SurvivalRequest,
]
KINDS = {request.kind: request for request in _REQUESTS}
