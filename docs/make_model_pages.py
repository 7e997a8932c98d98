"""Write published-models.md from the models' own source, and draw its pictures and that of programs.md.

python docs/make_model_pages.py
"""

import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt

import gricean as g

DOCS = Path(__file__).parent
INTRODUCTION = """\
# Published models

`gricean.models` has the 17 models of Scontras, Tessler and Franke's textbook [Probabilistic Language
Understanding](https://www.problang.org), and three from the (RSA)² paper. Each is a function that returns a
[`Model`](modelling.md), and takes the model's parameters as keywords. With the book's parameters they match
471 distributions from its WebPPL programs to a relative 1e-9 (`pytest tests/models`).

```python
import gricean as g
from gricean import models

print(models.hyperbole(alpha=2).listener(10000).marginal("price"))
```

To vary a model beyond its parameters, copy its code. `Model`, `Latent` and the other parts are names in
`gricean`; names in capitals are the book's figures, kept beside the function. `python
docs/make_model_pages.py` writes this page.
"""
SPEED = """\
## Speed

L1 for every utterance, with each model scaled until its speaker has a million cells, beside memo 1.3.3 in
float64. `python benchmarks/textbook.py`, on two cores of an AMD EPYC (Zen 5); medians of five new
processes.

| model | first, ms | memo | speed-up | repeat, ms | under `jax.jit` | memo |
|---|---|---|---|---|---|---|
| hyperbole | 59 | 225 | 3.8x | 20.6 | 3.1 | 13.3 |
| vague_adjective | 44 | 176 | 4.0x | 8.7 | 2.8 | 8.2 |
| politeness | 35 | 221 | 6.3x | 2.7 | 2.5 | 3.9 |

A first answer includes building the model, and for memo compiling it. A repeat changes α: in NumPy, gricean
builds the whole model again. For many repeats, as in fitting, put the model under
[`jax.jit`](modelling.md#jax-and-pytorch). First answers are noisy from run to run.
"""
MADE_UP = "  # a made-up prior; `gricean reproduce` uses the measured one"
# For each model: what it shows off, and the code for its picture.
EXAMPLES = {
    "reference_game": ("plain RSA", "models.reference_game().plot()"),
    "scalar_implicature": ("plain RSA", "models.scalar_implicature().plot()"),
    "speaker_access": (
        "a chosen latent, beliefs, contexts",
        'models.speaker_access().listener("some").marginal(red=lambda state: state.count("1")).plot()',
    ),
    "speaker_knowledge": (
        "beliefs, dependent latents",
        'models.speaker_knowledge().listener().marginal("access").plot()',
    ),
    "hyperbole": ("questions, cost", 'models.hyperbole().listener(10000).marginal("price", "upset").plot()'),
    "irony": ("questions", 'models.irony().listener("terrible").marginal("state").plot()'),
    "metaphor": ("questions", 'models.metaphor().listener("whale").marginal("features").plot()'),
    "scope_ambiguity": ("a latent, questions, S2", "models.scope_ambiguity().speaker(depth=2).plot()"),
    "vague_adjective": (
        "an inferred latent",
        'models.vague_adjective().listener("expensive").marginal("price", "threshold").plot()',
    ),
    "measured_adjective": (
        "an inferred latent",
        'models.measured_adjective("watch").listener("expensive").plot()',
    ),
    "comparison_class": (
        "a latent that sets L0's prior",
        'models.comparison_class().listener("short").marginal("comparison").plot()',
    ),
    "plural_predication": (
        "graded semantics, beliefs",
        'models.plural_predication(knows=False).listener().marginal("collective").plot()',
    ),
    "generics": (
        "a summed latent",
        'models.generics().listener("generic", property="half-in-some-kinds", depth=0).plot()',
    ),
    "lexical_uncertainty": (
        "inferred latents, beliefs",
        'models.lexical_uncertainty().listener().marginal("belief").plot()',
    ),
    "lexical_choice": (
        "a chosen latent, beliefs",
        'models.lexical_choice().listener().marginal("lexicon").plot()',
    ),
    "politeness": ("utility terms", "models.politeness().plot(phi=0.3)"),
    "self_presentation": (
        "utility terms, S2",
        "models.self_presentation().speaker(state=0, phi=0.5, depth=2).plot()",
    ),
    "number_words": (
        "strategies",
        f"prior = [40, 40, 5, 5, 2, 2, 1, 1, 1, 1]{MADE_UP}\n"
        'models.number_words(prior, contexts=["kettle"]).listener(1001, context="kettle").plot()',
    ),
    "affect_numbers": (
        "questions, utterance prior",
        'upset_rate = {"kettle": {50: 0.3, 500: 0.8, 1000: 0.9, 5000: 0.95, 10000: 0.99}}  # made up too\n'
        'models.affect_numbers(prior, upset_rate).listener(1001, context="kettle").marginal("price").plot()',
    ),
    "affect_weather": (
        "questions, normalised over meanings",
        'prior = {"storm": [20, 4, 1], "sun": [1, 4, 20]}  # all made up\n'
        'positive, aroused = {"bad": 0.1, "ok": 0.5, "good": 0.9}, {"bad": 0.8, "ok": 0.2, "good": 0.8}\n'
        "weather = models.affect_weather(prior, positive, aroused, contexts=list(prior))\n"
        'weather.listener("good").marginal("state").plot()',
    ),
}


def title(name):
    return name.replace("_", " ").capitalize()


def section(name):
    function = getattr(g.models, name)
    prose = inspect.getdoc(function).partition("\n\n>>>")[0]
    code = re.sub(r'    """.*?"""\n+', "", inspect.getsource(function), count=1, flags=re.DOTALL)
    return (
        f"## {title(name)}\n\n{prose}\n\n```py\n{code}```\n\n```python\n{EXAMPLES[name][1]}\n```\n\n"
        f"![{title(name)}](images/model-{name}.png)\n"
    )


def page():
    rows = [f"| [`{name}`](#{name.replace('_', '-')}) | {uses} |\n" for name, (uses, _) in EXAMPLES.items()]
    return "\n".join(
        [INTRODUCTION, "| model | mechanisms |\n|---|---|\n" + "".join(rows), *map(section, EXAMPLES), SPEED]
    )


def draw(code, namespace, picture):
    exec(code, namespace)
    plt.savefig(DOCS / "images" / picture, dpi=90)
    plt.close("all")


if __name__ == "__main__":
    (DOCS / "published-models.md").write_text(page(), encoding="utf-8")
    namespace = {"models": g.models}
    for name, (_, code) in EXAMPLES.items():
        draw(code, namespace, f"model-{name}.png")
    first = re.search(r"```python\n(.*?)```", (DOCS / "programs.md").read_text(encoding="utf-8"), re.DOTALL)
    draw(first[1], {}, "program-listener.png")
