"""Synthetic patients with years of notes, and a stand-in that answers each note correctly."""

import datetime
import random
import re
from dataclasses import dataclass, field

from extraction.values import Report

INDEX_DATE = datetime.date(2019, 1, 7)
KEYS = ("ecog_status", "recurrences", "therapy_lines")
_NUMBERED = re.compile(r"^\[(\d+)\] (.*)$", re.MULTILINE)
_FILLER = (
    "weight appetite sleep swallowing speech mood energy bowels hearing balance grip vision",
    "steady improving variable satisfactory reasonable discussed reviewed recorded noted",
    "dietitian nurse therapist pharmacist registrar dentist counsellor consultant",
)


@dataclass
class Patient:
    notes: list[Report] = field(default_factory=list)
    # By sentence: the field that it tells of, and a model's item without the sentence's number.
    told: dict[str, list[tuple]] = field(default_factory=dict)

    def says(self, sentence, *items):
        self.told[sentence] = list(items)
        return sentence

    def teach(self, ollama):
        for key in KEYS:
            ollama.answers[key] = lambda message, key=key: [
                [answer, int(number), *times]
                for number, line in _NUMBERED.findall(message)
                for sentence, items in self.told.items()
                if sentence in line
                for its_key, answer, *times in items
                if its_key == key
            ]


def day(visit, every=30):
    return INDEX_DATE + datetime.timedelta(visit * every)


def forty_notes():
    """ECOG rises from 0 to 3, with a recurrence and four regimens. The history is copied on."""
    patient = Patient()
    says, line, site = patient.says, "therapy_lines", "recurrences"
    history = [
        "Oncological history: squamous cell carcinoma of the oral tongue, resected with clear "
        "margins by the head and neck team.",
        says("She is working full time and her ECOG is 0.", ("ecog_status", 0)),
    ]
    events = {
        1: says("Cisplatin was started today.", (line, "cisplatin", "today", "")),
        3: says("She completed cisplatin yesterday.", (line, "cisplatin", "", "yesterday")),
        14: says("CT today shows metastases in both lungs.", (site, "lungs", "today")),
        15: says(
            "Cycle 1 of carboplatin and Taxol given today.",
            (line, "carboplatin and Taxol", "today", ""),
        ),
        21: says(
            "Carboplatin/paclitaxel was discontinued last month.",
            (line, "carboplatin/paclitaxel", "", "last month"),
        ),
        22: says("Began Keytruda two days ago.", (line, "Keytruda", "two days ago", "")),
        33: says(
            "Switched from pembrolizumab to methotrexate today.",
            (line, "pembrolizumab", "", "today"),
            (line, "methotrexate", "today", ""),
        ),
    }
    for visit in range(40):
        ecog = visit // 10
        wording = ["ECOG {}.", "Performance status today is {}.", "She is ECOG PS {} now."][
            visit % 3
        ]
        news = [f"Visit {visit + 1}.", says(wording.format(ecog), ("ecog_status", ecog))]
        if 4 <= visit < 14:
            news.append(says("No evidence of recurrence.", (site, "none", "")))
        if visit > 24:
            news.append(
                says("Her pulmonary metastases, found last March, are stable.", (site, "lung", ""))
                if visit == 25
                else says("Known lung metastases.", (site, "lung", ""))
            )
        today = [events[visit]] if visit in events else []
        text = f"{' '.join(history)}\n\n{' '.join([*news, *today])}"
        patient.notes.append(Report("clinic note", text, day(visit), INDEX_DATE))
        history += today
    return patient


FORTY_NOTES = {
    "ecog_status": "3",
    "recurrences": "lung (2020-03-02)",
    "therapy_lines": "cisplatin (2019-02-06 to 2019-04-06); "
    "carboplatin + paclitaxel (2020-04-01 to 2020-08); "
    "pembrolizumab (2020-10-26 to 2021-09-23); methotrexate (2021-09-23)",
}


def many_notes(count, *, new=8, copied=12):
    """Each has so many new sentences, after so many of the last note's. The lengths are alike."""
    patient, chance = Patient(), random.Random(0)

    def filler():
        topic, state, person = (chance.choice(words.split()) for words in _FILLER)
        return f"Her {topic} was {state} when the {person} saw her, at {chance.random():.4f} units."

    last = [filler() for _ in range(copied)]
    for visit in range(count):
        ecog = min(4, visit // 70)
        news = [filler() for _ in range(new - 1)]
        stated = f"At visit number {visit + 1} in the outpatient clinic she was judged ECOG {ecog}."
        news.append(patient.says(stated, ("ecog_status", ecog)))
        text = f"{' '.join(last)}\n\n{' '.join(news)}"
        patient.notes.append(Report("clinic note", text, day(visit, 7), INDEX_DATE))
        last = [*last, *news][-copied:]
    return patient
