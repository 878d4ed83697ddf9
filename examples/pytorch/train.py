"""Trains a model in less memory."""
# mypy: disable-error-code="import"
# [train]
import flowpass_torch
import torch
from torch import nn

model = nn.Sequential(*(nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, 64)) for _ in range(8)))
compiled = torch.compile(model, backend=flowpass_torch.backend(memory=0.3))  # The one new line
optimiser, batch = torch.optim.Adam(model.parameters()), torch.randn(2048, 64)
for _ in range(3):
    loss = (compiled(batch) - batch).square().mean()
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()
    print(loss.item())
# [train]

# [hook]
optimisers = {weight: torch.optim.Adam([weight]) for weight in model.parameters()}


def apply_gradient(weight: torch.Tensor) -> None:
    optimisers[weight].step()
    weight.grad = None


for weight in model.parameters():
    weight.register_post_accumulate_grad_hook(apply_gradient)
planner = flowpass_torch.backend(memory=1.0)
by_block = nn.Sequential(*(torch.compile(block, backend=planner) for block in model))
(by_block(batch) - batch).square().mean().backward()  # This is the whole step
# [hook]
print((model(batch) - batch).square().mean().item())
