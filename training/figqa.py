"""Print Fig-QA's training split as scenarios (Liu, Cui, Zheng and Neubig 2022; MIT licence)."""

import json

from gricean import datasets

for row in datasets.load("scenarios/figqa-train").itertuples():
    meanings = [row.ending1.strip(), row.ending2.strip()]
    scenario = {"pair": f"figqa-{row.qid}", "utterance": row.startphrase, "meanings": meanings}
    print(json.dumps(scenario | {"intended": meanings[row.labels], "strategy": "metaphor"}))
