"""Questions, points and checks."""

import torch

from autograder import Assignment
from reference import mlp

hw = Assignment("A network in PyTorch", packages=["torch"], slip_cost=0.25)


def batches(rng):
    for n, classes in [(3, 2), (8, 5), (120, 3)]:
        yield 3 * torch.randn(n, classes), torch.randint(classes, (n,))


loss = hw.question(mlp.cross_entropy, points=4, forbid=["torch.nn.functional.cross_entropy"])
loss.matches([(torch.tensor([[1.0, 2.0], [0.5, -1.0]]), torch.tensor([1, 1]))], public=True)
loss.matches(batches)


def weights_and_inputs(rng):
    for sizes in [(2, 5, 3), (6, 3, 4)]:
        weights = [p.detach() for p in mlp.MLP(*sizes).parameters()]
        yield sizes, weights, torch.randn(7, sizes[0]), torch.randn(7, sizes[2])


def forward_and_backward(MLP, sizes, weights, x, upstream):
    # No two parameters have one shape, so students may name and order them as they like.
    net, by_shape = MLP(*sizes), {each.shape: each for each in weights}
    for parameter in net.parameters():
        parameter.data = by_shape[parameter.shape]
    output = net(x)
    output.backward(upstream)
    return output, {tuple(p.shape): p.grad for p in net.parameters()}


net = hw.question(mlp.MLP, points=6)
net.matches(weights_and_inputs, via=forward_and_backward, public=True, name="examples")
net.matches(weights_and_inputs, via=forward_and_backward)


@net.mistake("The logits go through a softmax. Return them as they are.")
class WithSoftmax(mlp.MLP):
    def forward(self, x):
        return super().forward(x).softmax(dim=1)


def steps(rng):
    for n, d, classes, rate in [(4, 3, 2, 0.5), (9, 2, 4, 0.1)]:
        yield torch.randn(d, classes), torch.randn(n, d), torch.randint(classes, (n,)), rate


hw.question(mlp.sgd_step, points=4).matches(steps)
