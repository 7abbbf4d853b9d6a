"""Comparing texts by an embedding model on the site's own server."""

import hashlib
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from extraction.llm.server import Server
from reviewapp.benchmarking.models import Embedding
from reviewapp.errors import Refused
from reviewapp.runs.servers import on_any_server
from reviewapp.studies.models import Study

if TYPE_CHECKING:
    from extraction.llm.embeddings import Vector

USUAL_MODEL, USUAL_THRESHOLD = "nomic-embed-text", 0.7
# Nomic's models are trained with a task before each text. This is the one that its own API assumes.
NOMIC_PREFIX = "search_document: "
BATCH = 32


class Scoring(BaseModel):
    """Without a model, free text is not scored."""

    model_config = ConfigDict(frozen=True)

    model: str = ""
    digest: str = ""
    threshold: float = USUAL_THRESHOLD
    prefix: str = ""  # put before each text; pinned, since it moves every cosine


def choose_scoring(model: str | None, threshold: float = USUAL_THRESHOLD) -> Scoring:
    """`None` asks for the usual model if it is there, and "" for none."""
    if not 0 < threshold <= 1:
        raise Refused("Give a threshold above 0 and up to 1.")
    if model == "":
        return Scoring(threshold=threshold)
    try:
        found = on_any_server(lambda server: server.describe_embedder(model or USUAL_MODEL))
    except Refused:
        if model:
            raise
        return Scoring(threshold=threshold)
    prefix = NOMIC_PREFIX if USUAL_MODEL in found.name.lower() else ""
    return Scoring(model=found.name, digest=found.digest, threshold=threshold, prefix=prefix)


def vectors_of(
    study: Study, scoring: Scoring, texts: Collection[str], progress: Callable[[float], None]
) -> dict[str, "Vector"]:
    import numpy as np  # pages import this module, and need no numpy

    from extraction.llm.embeddings import embed

    def ask(server: Server, batch: list[str]) -> list["Vector"]:
        server.check_digest(scoring.model, scoring.digest)
        return embed(server, scoring.model, batch, scoring.prefix)

    vectors: dict[str, Vector] = {}
    in_order = sorted(texts)
    for start in range(0, len(in_order), BATCH):
        keys = {
            text: hashlib.sha256(f"{scoring.digest}\n{scoring.prefix}{text}".encode()).hexdigest()
            for text in in_order[start : start + BATCH]
        }
        kept = dict(study.embeddings.filter(key__in=keys.values()).values_list("key", "vector"))
        if new := [text for text, key in keys.items() if key not in kept]:
            made = on_any_server(lambda server: ask(server, new))
            rows = [
                Embedding(study=study, key=keys[text], vector=vector.tobytes())
                for text, vector in zip(new, made, strict=True)
            ]
            Embedding.objects.bulk_create(rows, ignore_conflicts=True)
            kept |= {row.key: row.vector for row in rows}
        vectors |= {text: np.frombuffer(kept[key], np.float32) for text, key in keys.items()}
        progress(len(vectors) / len(in_order))
    return vectors
