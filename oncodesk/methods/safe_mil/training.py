"""The multiple-instance network and its five losses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from oncodesk.methods.safe_mil.bags import Bags
from oncodesk.methods.safe_mil.model import Network
from oncodesk.methods.safe_mil.settings import Settings


def hosmer_lemeshow_loss(output: Tensor, label: Tensor) -> Tensor:
    """The paper's equation 4: squared error over the expected value, or halved where that is zero."""
    return ((output - label) ** 2 / torch.where(output > 0, output, 2)).mean()


def loss_function(settings: Settings) -> Callable[[Tensor, Tensor], Tensor]:
    losses: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        "hosmer-lemeshow": hosmer_lemeshow_loss,
        "mse": lambda output, label: functional.mse_loss(output, label) / 2,
        "mae": functional.l1_loss,
        "huber": nn.HuberLoss(delta=settings.huber_delta),
        "log-cosh": lambda output, label: torch.cosh(output - label).log().mean(),
    }
    return losses[settings.loss]


def pooling(bags: Bags, settings: Settings) -> Callable[[Tensor], Tensor]:
    """From one output for each patient to one for each bag."""
    members, sizes = torch.tensor(bags.members), torch.tensor(bags.sizes)[:, None]
    if settings.pooling == "max":
        return lambda outputs: outputs[members].amax(dim=1)
    shares = (torch.arange(members.shape[1]) < sizes) / sizes
    return lambda outputs: (outputs[members] * shares).sum(dim=1)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The steps are tiny. Threads that wait for a busy core at each of them take ten times as long."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def train_network(bags: Bags, settings: Settings, seed: int) -> Network:
    """Each step scores every patient once and gathers all bags from those scores as one tensor."""
    instances, labels = (torch.tensor(array, dtype=torch.float32) for array in (bags.instances, bags.labels))
    pool, loss = pooling(bags, settings), loss_function(settings)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden, output = (
            nn.Linear(instances.shape[1], settings.hidden_units),
            nn.Linear(settings.hidden_units, 1),
        )
    network = nn.Sequential(hidden, nn.ReLU(), output, nn.Sigmoid(), nn.Flatten(0))
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    schedule = OneCycleLR(optimiser, settings.learning_rate, settings.epochs) if settings.one_cycle else None
    for _ in range(settings.epochs):
        optimiser.zero_grad()
        loss(pool(network(instances)), labels).backward()
        optimiser.step()
        if schedule:
            schedule.step()
    return Network(
        hidden_weights=hidden.weight.T.tolist(),
        hidden_biases=hidden.bias.tolist(),
        output_weights=output.weight[0].tolist(),
        output_bias=output.bias.item(),
    )
