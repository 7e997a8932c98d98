"""JAX and PyTorch arrays pass through, and their gradients agree with finite differences in NumPy."""

import numpy as np
import pytest

import gricean as g

TRUTH = np.array([[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0], [0, 0, 0]], dtype=bool)
START = np.array([1.4, 0.3, 0.6, 0.8])


def plain(x):
    return g.Model(range(3), range(5), TRUTH, alpha=x[0], cost={0: x[1]}, prior=[x[2], x[3], 1])


def mixed(x):
    strategies = {"literal": TRUTH, "loose": lambda utterance, meaning: x[1] ** abs(utterance - meaning)}
    return g.Model(range(3), range(5), strategies=strategies, strategy_posterior=x[2:], alpha=x[0])


def rich(x):
    return g.Model(
        range(3),
        range(5),
        TRUTH,
        quds={"which": lambda meaning: meaning, "last": lambda meaning: meaning == 2},
        qud_prior=[x[1], 1],
        latents={"sees": g.Latent(range(3), lambda meaning, sees: meaning >= sees)},
        beliefs=lambda meaning, sees: (meaning == sees) + x[2] * (meaning == 0 and sees == 1),
        utility=[g.Informative(weight=x[3]), g.Expected([0, 1, 2], weight=1 - x[3])],
        alpha=x[0],
    )


def answer(build, x):
    model = build(x)
    return model.listener(0, depth=2).log_prob(1) + model.listener().array[2, 0] + model.speaker(1)[3]


def finite_differences(build):
    return [(answer(build, START + step) - answer(build, START - step)) / 2e-6 for step in 1e-6 * np.eye(4)]


@pytest.mark.parametrize("build", [plain, mixed, rich])
def test_jax(build):
    jax = pytest.importorskip("jax")
    with jax.enable_x64():
        value, gradient = jax.jit(jax.value_and_grad(lambda x: answer(build, x)))(START)
    assert float(value) == pytest.approx(answer(build, START))
    np.testing.assert_allclose(gradient, finite_differences(build), atol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("build", [plain, mixed, rich])
def test_torch(build, dtype):
    torch = pytest.importorskip("torch")
    x = torch.tensor(START, dtype=getattr(torch, dtype), requires_grad=True)
    answer(build, x).backward()
    np.testing.assert_allclose(x.grad, finite_differences(build), atol=1e-5)
    np.testing.assert_allclose(build(x).listener().to_numpy(), build(START).listener(), atol=1e-5)


def test_the_gradient_is_finite_at_a_false_cell_and_at_alpha_0():
    torch = pytest.importorskip("torch")
    semantics, alpha = (torch.tensor(x, requires_grad=True) for x in (TRUTH * 1.0, 0.0))
    g.Model(range(3), range(5), semantics, alpha=alpha).listener(0, depth=3)[0].backward()
    assert semantics.grad.isfinite().all()
    assert alpha.grad.isfinite()
    assert alpha.grad != 0


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_concrete_foreign_arrays_are_checked(dtype):
    torch = pytest.importorskip("torch")
    with pytest.raises(g.InputError, match="prior at meaning=1 is negative"):
        g.Model(
            range(3),
            range(5),
            TRUTH,
            prior=torch.tensor([1.0, -1.0, 1.0], requires_grad=True).to(getattr(torch, dtype)),
        )
