"""A stand-in for llama-server or vLLM. test_compatible.py holds the first to the real one.

It puts each request in Ollama's terms, so that every behaviour in stand_in.py serves here too.
"""

import json
from contextlib import suppress

from tests.stand_in import Exchange, StandIn, embed


class CompatibleStandIn(StandIn):
    def __init__(self, *, is_vllm=False, embeds=False, **settings):
        super().__init__(**settings)
        self.is_vllm, self.embeds = is_vllm, embeds
        self.file = "/models/one.gguf"
        self.shifts_context = False

    @property
    def exchange(self):
        return _Exchange

    def listing(self):
        if not self.is_vllm:
            return {"id": self.model, "meta": {"n_params": 8}}
        return {"id": self.model, "root": self.file, "max_model_len": self.context_length}

    def properties(self):
        window = {"n_ctx": self.context_length}
        return {
            "total_slots": self.slots,
            "default_generation_settings": window,
            "model_path": self.file,
        }


class _Exchange(Exchange):
    def do_GET(self):  # noqa: N802
        self.stand_in = server = self.server.stand_in
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        server.log.append((self.path, dict(self.headers), self.body))
        with suppress(ConnectionError):
            if self.path == "/v1/models":
                self.send({"data": [server.listing()]})
            elif self.path.startswith("/props") and not server.is_vllm:
                self.send(server.properties())
            elif self.path == "/tokenize":
                self.send({"count": self.prompt_tokens})
            elif self.path == "/v1/embeddings" and server.embeds:
                self.body["truncate"] = False
                embed(self)
            elif self.path == "/v1/chat/completions":
                self._chat(server, self.body)
            else:
                self.send({"error": "not found"}, 404)

    do_POST = do_GET  # noqa: N815

    def _chat(self, server, sent):
        # vLLM wants room for the longest reply, and llama-server only for the prompt.
        needed = self.prompt_tokens + (sent["max_tokens"] if server.is_vllm else 0)
        if needed > server.context_length:
            kind = "BadRequestError" if server.is_vllm else "exceed_context_size_error"
            return self.send({"error": {"type": kind}}, 400)
        if sent["response_format"]["json_schema"]["schema"]["type"] != "object":
            return self.send({"error": {"type": "invalid_request_error"}}, 400)
        self.body = sent | {
            "format": sent["response_format"]["json_schema"]["schema"],
            "options": {"num_ctx": server.context_length, "num_predict": sent["max_tokens"]},
            "shift": server.shifts_context,
        }
        return server.chat(self)

    def send(self, body, status=200, **headers):
        if "embeddings" in body:
            vectors = enumerate(body["embeddings"])
            body = {"data": [{"index": index, "embedding": vector} for index, vector in vectors]}
        elif "done" in body:
            said = body["message"]
            message = {"content": said["content"], "reasoning_content": said["thinking"] or None}
            body = {
                "choices": [{"message": message, "finish_reason": body["done_reason"]}],
                "usage": {
                    "prompt_tokens": body["prompt_eval_count"],
                    "completion_tokens": body["eval_count"],
                },
            }
        super().send(body, status, **headers)
