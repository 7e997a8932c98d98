"""Why say "it wasn't terrible"? Three speakers, compared on held-out participants.

Data: Yoon, Tessler, Goodman and Frank (2020).
"""

import gricean as g

judgments = g.datasets.load("yoon2020-politeness/literal_semantics")
trials = g.datasets.load("yoon2020-politeness/speaker_production")
for table, negation in [(judgments, "it wasn't ___"), (trials, "neg")]:
    table["utterance"] = table["utterance"].mask(table["positivity"] == negation, "not " + table["utterance"])
trials["state"] = trials["true_state"].str.removeprefix("heart").astype(int)

# How honest, rather than kind, a speaker with each goal wants to seem. This is assumed, not fitted.
SEEMS = {"informative": 0.75, "both": 0.5, "social": 0.25}
trials["phi"] = trials["goal"].map(SEEMS)

fits_state = judgments.groupby(["utterance", "state"])["judgment"]
semantics = ((fits_state.sum() + 1) / (fits_state.size() + 2)).unstack()


def speaker(*concerns):
    """S2, with a free weight on each of these concerns for each goal, and none on the others."""
    everything = ("truth", "kindness", "image")
    return g.models.self_presentation(
        semantics=semantics,
        goals={goal: [g.Free(f"{x}[{goal}]") if x in concerns else 0 for x in everything] for goal in SEEMS},
        cost=lambda utterance: g.Free("negation cost") if utterance.startswith("not") else 0,
        alpha=g.Free("alpha", 3),
        alpha2=1,
    )


models = {
    "truthful": speaker("truth"),
    "and kind": speaker("truth", "kindness"),
    "and minding their image": speaker("truth", "kindness", "image"),
}
layout = {"agent": "speaker", "depth": 2, "phi": "phi", "participant": "subid", "lapse": True}
fits = {name: g.fit(model, trials, starts=2, **layout) for name, model in models.items()}
table = g.compare(fits, by="participant", folds=5)
print(table.round(1).to_string(), fits[table.index[0]], sep="\n\n")
