"""The two experiments by Degen and others, as (model, trials, layout). Their pages in docs/ explain them."""

import gricean as g

SIZES, COLOURS = ["size", "othersize"], ["color", "othercolor"]
WORDS = [*SIZES, *COLOURS, *(f"{size}_{colour}" for size in SIZES for colour in COLOURS)]


def overinformative_reference():
    trials = g.datasets.load("degen2020-reference")
    rows = trials.to_dict("records")
    trials["said"] = ["_".join(row[part] for part in row["response"].split("_")) for row in rows]
    trials["menu"] = [
        [word for x in shown for word in (x["size"], x["color"], f"{x['size']}_{x['color']}")]
        for shown in trials["context"]
    ]
    reliability = {kind: g.Free(kind, low=0.5, high=1) for kind in ("size", "color")}

    def semantics(utterance, size, color):
        fit = 1.0
        for word in utterance.split("_"):
            x = reliability[word.removeprefix("other")]
            fit *= x if word in (size, color) else 1 - x
        return fit.exp()

    model = g.Model({"size": SIZES, "color": COLOURS}, WORDS, semantics, alpha=g.Free("alpha"))
    layout = {"response": "said", "meanings": "context", "utterances": "menu", "participant": "gameid"}
    return model, trials, layout | {"agent": "speaker"}


def wonky_worlds():
    trials = g.datasets.load("degen2015-wonky/comprehension_gan")
    priors = g.datasets.load("degen2015-wonky/priors_fourstep_smoothed").set_index("Item")
    wonky = g.Free("wonky", low=0, high=1)
    model = g.Model(
        meanings=range(16),
        utterances=["None", "Some", "All"],
        semantics={"None": {0}, "Some": range(1, 16), "All": {15}},
        contexts=priors.index,
        latents={"world": {"usual": 1 - wonky, "wonky": wonky}},
        prior=lambda context, world: priors.loc[context].tolist() if world == "usual" else 1,
        alpha=g.Free("alpha"),
    )
    layout = {"utterance": "quantifier", "context": "Item", "response": "response", "participant": "workerid"}
    return model, trials[trials["quantifier"].isin(["None", "Some", "All"])], layout | {"lapse": True}
