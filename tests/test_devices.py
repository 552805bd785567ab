"""All of fitting on a GPU that can be tested without one. With one, the same checks use it."""

import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from fake_device import fake_device
from support import prepare, static_cohort

from evidence_learning import InputError, cross_validate
from evidence_learning.compute.batch import Batch, batch_values
from evidence_learning.compute.sequences import EVERY_FOLD
from evidence_learning.fitting.device import choose_device
from evidence_learning.fitting.likelihood import evaluate
from evidence_learning.fitting.optimisers.pooled_loss import PooledLoss
from evidence_learning.fitting.optimisers.separate import Posteriors
from evidence_learning.fitting.solution import Case
from evidence_learning.models.registry import model_names

HAS_GPU = torch.cuda.is_available()


def other_device():
    return nullcontext(torch.device("cuda")) if HAS_GPU else fake_device()


def cohort():
    table = static_cohort(np.full(5, 0.5), 2, 50)
    table.loc[::3, ["x4", "x5"]] = np.nan
    table.loc[::7, "target"] = np.nan
    return table


def loss_and_gradients(model, sequences, cases):
    loss = PooledLoss(model, sequences, cases)
    position = {name: (x + 0.01).requires_grad_() for name, x in loss.start().items()}
    return loss.backward(position), {name: x.grad for name, x in position.items()}


@pytest.mark.parametrize("name", model_names())
def test_a_model_gives_the_same_numbers_on_another_device(name):
    model, sequences = prepare(cohort(), name, timing={"align": "end"})
    case = Case(0b01111, 1.0)
    start = PooledLoss(model, sequences, [case])
    values = start.values(start.start(), 0)

    def everything(placed):
        derived = Batch(placed, start.rows).run(model.derived, values)
        return (
            loss_and_gradients(model, placed, [case]),
            [evaluate(model, f, values, placed, EVERY_FOLD) for f in (model.logits, model.weights)],
            {name: value.cpu() for name, value in derived.items()},
        )

    expected = everything(sequences)
    with other_device() as device:
        found = everything(replace(sequences, device=device))
    torch.testing.assert_close(found, expected, rtol=1e-6, atol=1e-7)


def test_the_ddms_rough_search_in_single_precision_is_the_same_on_another_device():
    model, sequences = prepare(cohort(), "ddm")

    def loss_and_gradient(placed):
        searches = Posteriors.of_everyone(model, placed, Case(0b01111, 1.0))
        starts = torch.stack([searches.vector.start(each) for each in model.starts()[:2]])
        return searches.objective("rough_logits")(starts, searches.rows)

    expected = loss_and_gradient(sequences)
    with other_device() as device:
        found = loss_and_gradient(replace(sequences, device=device))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def test_the_other_device_notices_a_tensor_left_on_the_cpu():
    with other_device() as device, pytest.raises(RuntimeError, match="devices"):
        torch.ones(2).to(device) + torch.ones(2)


def test_folds_and_strengths_side_by_side_have_the_gradients_of_separate_fits():
    model, sequences = prepare(cohort(), "n_gbml")
    cases = [Case(0b00111, 3.0), Case(0b11100, 300.0), Case(0b10101, 0.0)]
    loss, gradients = loss_and_gradients(model, sequences, cases)
    alone = [loss_and_gradients(model, sequences, [case]) for case in cases]
    assert loss == pytest.approx(sum(own for own, _ in alone))
    for name, gradient in gradients.items():
        torch.testing.assert_close(gradient, torch.cat([own[name] for _, own in alone]))


@pytest.mark.parametrize(
    ("free_gigabytes", "values"), [(3.5, 2**21), (7.5, 2**22), (7.6, 2**22), (80, 2**25), (0, 1)]
)
def test_batches_shrink_with_a_cards_free_memory(monkeypatch, free_gigabytes, values):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (int(free_gigabytes * 1e9), 10**11))
    assert batch_values.__wrapped__("cuda") == values


SIMULATED_KERNELS = """
import torch
from evidence_learning.compute import ddm_density, scan_compiled
from evidence_learning.compute.device_loops import compiled_for
from evidence_learning.compute.scan import Schedule, scan
from evidence_learning.compute.stimuli import Stimuli

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
shapes = [(2, 2, 35), (2, 2, 35), (2, 2), (2, 4), (35, 3)]
*learner, offset, output = inputs = [(0.1 * torch.randn(n)).requires_grad_() for n in shapes]
target = torch.tensor([[1, 0, torch.nan, 1], [0.5, 1, 0, 0]])
inputs.append(torch.rand(2, 1, 3).requires_grad_())
schedule = Schedule(inputs[-1], torch.tensor([[0, 1, 0, 0], [1, 0, 1, 0]]))
as_cuda = lambda loop, dtype, _, lanes: compiled_for(loop, dtype, "cuda", lanes)
scan_compiled.compiled_for = as_cuda

def run(evidence, **options):
    own = learner if options["output"] is not None else [x[:, :1] for x in learner]
    found = scan(*own, offset, Stimuli(evidence, torch.arange(2), target), **options)
    gradients = torch.autograd.grad(found.logits().sin().sum(), inputs, materialize_grads=True)
    return found.logits(), found.drive(), gradients

for x, layer in ((torch.randn(2, 4, 35), None), (torch.randn(2, 4, 3), output)):
    for given in ({"output": layer}, {"output": layer, "schedule": schedule}):
        torch.testing.assert_close(run(x, **given), run(x, **given, compiled=False))

course = [torch.randn(2, 4, 9), torch.rand(2, 4, 9).cumsum(1), torch.tensor([[2, 0.1, 0.9]] * 2)]
course = ddm_density.Accumulator(*(x.requires_grad_() for x in course), torch.randint(1, 4, (2, 9)))

def accumulate():
    share = ddm_density.upper_probability(course, 12, None)
    return share, torch.autograd.grad(share.sin().sum(), course[:3])

expected = accumulate()
ddm_density._loop_and_grid.cache_clear()
ddm_density.compiled_for = as_cuda
ddm_density._workspace = lambda like, shapes, _: [torch.empty(3, *n, 8) for n in shapes]
torch.testing.assert_close(accumulate(), expected)
print("agree")
"""


def test_the_cuda_kernels_agree_with_the_cpu_in_numbas_simulator():
    result = subprocess.run(
        [sys.executable, "-c", SIMULATED_KERNELS],
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"},
        capture_output=True,
        text=True,
    )
    assert result.stdout == "agree\n", result.stderr


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
def test_without_a_gpu_cuda_is_an_error_and_auto_is_the_cpu():
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="Set it to cpu or auto"):
        cross_validate("lr", cohort(), device="cuda")


@pytest.mark.skipif(not HAS_GPU, reason="this machine has no GPU")
def test_a_whole_fit_on_a_gpu_predicts_as_on_the_cpu():
    found, expected = (cross_validate("d_gbml", cohort(), device=d) for d in ("cuda", "cpu"))
    pd.testing.assert_frame_equal(found, expected, atol=1e-4, rtol=0)
