"""Texts of any length as vectors of length 1, whose dot product is their cosine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extraction.llm.server import Server
from extraction.servers.errors import ModelUnusable

Vector = NDArray[np.float32]
_SHORTEST_HALF = 8  # characters


def embed(server: Server, model: str, texts: Sequence[str], prefix: str = "") -> list[Vector]:
    """A text that is too long for the model gets the mean of its halves, so all of it counts."""
    if (vectors := server.embed(model, [prefix + text for text in texts])) is not None:
        return [_unit(np.array(vector, dtype=np.float32)) for vector in vectors]
    if len(texts) > 1:
        middle = len(texts) // 2
        halves = (texts[:middle], texts[middle:])
        return [vector for half in halves for vector in embed(server, model, half, prefix)]
    (text,) = texts
    if len(text) < 2 * _SHORTEST_HALF:
        raise ModelUnusable(f"'{model}' refuses even a few words. Choose another embedding model.")
    middle = max(text.rfind(" ", len(text) // 4, len(text) // 2), 0) or len(text) // 2
    first, second = embed(server, model, [text[:middle], text[middle:]], prefix)
    return [_unit(first + second)]


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)
