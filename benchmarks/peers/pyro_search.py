"""The reference game in Pyro, by exhaustive search over executions, as in Pyro's own RSA examples."""

from functools import cache
from queue import Queue

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine

torch.set_default_dtype(torch.float64)
pyro.enable_validation(False)


def marginal(size):
    """Decorate a program that returns a number below `size`. Each call is memoised, as ours are."""

    def decorate(program):
        @cache
        def distribution(*arguments):
            queue, logits = Queue(), torch.full((size,), -torch.inf)
            queue.put(poutine.Trace())
            search = poutine.trace(poutine.queue(program, queue=queue))
            with poutine.block():
                while not queue.empty():
                    trace = search.get_trace(*arguments)
                    value = trace.nodes["_RETURN"]["value"]
                    logits[value] = torch.logaddexp(logits[value], trace.log_prob_sum())
            return dist.Categorical(logits=logits)

        return distribution

    return decorate


def listen(truth, heard, alpha):
    words, objects = (dist.Categorical(torch.ones(size)) for size in (len(truth), len(truth[0])))

    @marginal(len(truth[0]))
    def literal_listener(utterance):
        meaning = pyro.sample("meaning", objects).item()
        pyro.factor("truth", torch.tensor(0.0 if truth[utterance][meaning] else -999999.0))
        return meaning

    @marginal(len(truth))
    def speaker(meaning):
        utterance = pyro.sample("utterance", words).item()
        pyro.factor("utility", alpha * literal_listener(utterance).logits[meaning])
        return utterance

    @marginal(len(truth[0]))
    def listener(utterance):
        meaning = pyro.sample("meaning", objects).item()
        pyro.sample("heard", speaker(meaning), obs=torch.tensor(utterance))
        return meaning

    return listener(heard).probs.numpy()
