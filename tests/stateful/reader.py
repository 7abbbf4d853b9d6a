"""A language model that reads the study's reports rightly, whatever their fields are now called."""

import json
import re

from tests.stand_in import StandIn
from tests.stateful.model import SILENT

SIDES = ("sinister", "dexter")


class Reader(StandIn):
    def __init__(self):
        super().__init__()
        self.asked = set()  # (the report's edition, the field's first name)

    def content(self, request):
        shown, reply = request["messages"][-1]["content"], {}
        for name, shapes in request["format"]["properties"].items():
            key = name.partition("_")[0]
            if edition := re.search(r"edition (\d+)", shown):  # the trial's note has none
                self.asked.add((int(edition[1]), key))
            said = re.search(rf"^\[(\d+)\] .*{key.title()}: (.*?)\.", shown, re.MULTILINE)
            reply[name] = [SILENT] if not said else [said[2], int(said[1])]
            if said and key == "side":
                options = shapes["anyOf"][0]["prefixItems"][0]["enum"]
                reply[name][0] = options[SIDES.index(said[2])]
        return json.dumps(reply)
