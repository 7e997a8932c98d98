"""What do speakers prefer in a reference game, and what do listeners expect? Data: Qing and Franke (2015)."""

import gricean as g

production = g.datasets.load("qing2015-reference/production")
comprehension = g.datasets.load("qing2015-reference/comprehension")
salience = g.datasets.load("qing2015-reference/salience").set_index("object")["count"]
colour = g.Free("colour cost")


def game(**settings):
    return g.Model(
        meanings={"object": ["blue_square", "blue_circle", "green_square"]},
        utterances=["blue", "green", "square", "circle"],
        semantics=lambda utterance, object: utterance in object,
        literal_prior=[1, 1, 1],
        alpha=g.Free("alpha"),
        **settings,
    )


models = {
    "plain": game(),
    "costly colours": game(cost={"blue": colour, "green": colour}),
    "and measured salience": game(cost={"blue": colour, "green": colour}, prior=salience),
    "and fitted salience": game(cost={"blue": colour, "green": colour}, prior=g.FreeTable("salience")),
}
tasks = [g.Trials(production, agent="speaker", count="count"), g.Trials(comprehension, count="count")]
fits = {name: g.fit(model, tasks) for name, model in models.items()}
table = g.compare(fits)
print(table.round(1).to_string(), fits[table.index[0]], sep="\n\n")
