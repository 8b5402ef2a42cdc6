import numpy as np
import pytest
from numpy.testing import assert_allclose

from tasksim import InputError
from tasksim.multitask import aggregate, backward
from tasksim.multitask._gradients._aggregate import AGGREGATORS

torch = pytest.importorskip("torch", reason='install the extra: pip install -e ".[torch]"')


def parameter(*values):
    return torch.nn.Parameter(torch.tensor(values))


@pytest.mark.parametrize("method", AGGREGATORS)
def test_shared_parameters_bargain_and_heads_keep_their_own_gradient(method):
    G = np.array([[-4.0, 1, 1], [6, 1, 1]])
    first, second, head = parameter(1.0, 1.0), parameter(1.0), parameter(2.0, 3.0)
    losses = torch.tensor(G).float() @ torch.cat([first, second]) + head**2
    result = backward(losses, [first, second], method)
    assert_allclose(result.direction, aggregate(G, method).direction)
    assert_allclose(torch.cat([first.grad, second.grad]), result.direction, atol=1e-6)
    assert head.grad.tolist() == [4, 6]


def test_gradients_accumulate_and_idle_parameters_are_left_alone():
    used, idle, frozen = parameter(0.0, 0.0), parameter(0.0), parameter(0.0).requires_grad_(False)
    for _ in range(2):
        backward([3 * used[0], 400 * used[1]], [used, idle, frozen, used])
    assert_allclose(used.grad, [2, 2])
    assert idle.grad is None


def test_trains_a_trunk_whose_losses_differ_a_thousandfold():
    torch.manual_seed(0)
    trunk = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Linear(8, 8))
    heads = torch.nn.Linear(8, 2)
    X = torch.randn(64, 2)
    for _ in range(100):
        errors = ((heads(trunk(X)) - X) ** 2).mean(dim=0)
        backward([errors[0], 1000 * errors[1]], trunk)
        for weights in trunk.parameters():
            weights.data -= 0.03 * weights.grad
        trunk.zero_grad()
    assert errors.max() < 0.05


def test_a_refusal_changes_no_gradient():
    shared, head = parameter(1.0), parameter(1.0)
    shared.grad = torch.tensor([5.0])
    for losses, parameters, message in [
        ([shared * head, shared * float("nan")], [shared], "task 1 .* NaN"),
        ([0.5, 0.2], [shared], "a scalar tensor for each task"),
        ([shared * torch.ones(3)], [shared], "a scalar tensor for each task"),
        ([head * 2], [shared], "No loss depends on shared"),
        ([shared * 2], iter([]), "no trainable parameter"),
        ([shared * 2], shared * 3, "not its outputs"),
    ]:
        with pytest.raises(InputError, match=message):
            backward(losses, parameters)
    assert shared.grad.item() == 5
    assert head.grad is None
