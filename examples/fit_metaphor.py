"""Metaphor ("He is a shark"): questions under discussion against a strategy, compared on held-out animals.

People rated on three sliders whether the man has each of the animal's features. Data: Kao, Bergen and Goodman
(2014).
"""

import gricean as g

FEATURES = ["f1", "f2", "f3"]

trials = g.datasets.load("kao2014-metaphor/interpretation")
trials = trials[trials["condition"].isin([2, 4]) & (trials["animal"] != "fox")]  # a feature of fox differs
trials = trials.assign(question=trials["condition"].map({2: "open", 4: "f1"}), utterance="animal", has=1)

# The two experiments order some animals' features differently, so the priors are matched by name.
numbers = g.datasets.load("kao2014-metaphor/features").set_index(["animal", "feature"])["featureNum"]
rated = g.datasets.load("kao2014-metaphor/priors").merge(g.datasets.load("kao2014-metaphor/feature-sets"))
names = trials.groupby("animal")[FEATURES].first()
typical = {
    (
        row["animal"],
        row["type"],
        *(row[f"f{numbers[row['animal'], x]}"] for x in names.loc[row["animal"]]),
    ): row["normalizedProb"]
    for _, row in rated[rated["animal"].isin(names.index)].iterrows()
}


def prior(animal, category, f1, f2, f3):
    return typical[animal, category, f1, f2, f3] * (0.01 if category == "animal" else 0.99)


def literal(utterance, category):
    return utterance == category


def metaphor(animal, question, utterance, category, f1, f2, f3):
    """A man with what is more typical of the named kind than of men, above all what was asked about."""
    resemblance = typical[animal, utterance, f1, f2, f3] / typical[animal, "person", f1, f2, f3]
    stress = g.Free(f"stress[{question}]") * f1 * (utterance == "animal")
    return (category == "person") * resemblance ** g.Free("transfer") * stress.exp()


def model(**meaning):
    return g.Model(
        meanings={"category": ["animal", "person"]} | {feature: [1, 0] for feature in FEATURES},
        utterances=["animal", "person"],
        contexts={"animal": names.index, "question": ["open", "f1"]},
        prior=prior,
        **meaning,
    )


models = {
    "prior alone": model(semantics=1),
    "questions": model(
        semantics=literal,
        quds={"f1": lambda f1: f1, "f2": lambda f2: f2, "f3": lambda f3: f3},
        qud_prior=lambda question, qud: g.Free(f"weight of f1[{question}]") if qud == "f1" else 1,
        alpha=g.Free("alpha"),
    ),
    "strategy": model(strategies={"literal": literal, "metaphor": metaphor}, strategy_prior=[1, 1]),
}
sliders = [g.Trials(trials, response={feature: "has"}, rating=f"{feature}prob") for feature in FEATURES]
fits = {name: g.fit(each, sliders, starts=2) for name, each in models.items()}
table = g.compare(fits, by="animal", folds=5)
print(table.round(1).to_string(), fits[table.index[0]], sep="\n\n")
