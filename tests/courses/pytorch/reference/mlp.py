"""The solutions."""

import torch
from torch import nn


def cross_entropy(logits, labels):
    picked = logits[torch.arange(len(labels)), labels]
    return (torch.logsumexp(logits, dim=1) - picked).mean()


class MLP(nn.Module):
    def __init__(self, inputs, hidden, classes):
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden), nn.Linear(hidden, classes)

    def forward(self, x):
        return self.second(torch.relu(self.first(x)))


def sgd_step(weights, x, labels, rate):
    weights = weights.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(cross_entropy(x @ weights, labels), weights)
    return weights - rate * gradient
