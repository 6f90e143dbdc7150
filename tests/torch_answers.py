"""Synthetic answers to the PyTorch course of tests/courses."""

from support import about

RIGHT = {
    "cross_entropy": "def cross_entropy(logits, labels):\n    return -logits.log_softmax(1).gather(1, labels[:, None]).mean()",
    "MLP": """
        class MLP(nn.Module):
            def __init__(self, inputs, hidden, classes):
                super().__init__()
                self.out, self.hidden = nn.Linear(hidden, classes), nn.Linear(inputs, hidden)

            def forward(self, x):
                return self.out(self.hidden(x).relu())
    """,
    "sgd_step": """
        def sgd_step(weights, x, labels, rate):
            weights = nn.Parameter(weights)
            optimizer = torch.optim.SGD([weights], lr=rate)
            cross_entropy(x @ weights, labels).backward()
            optimizer.step()
            return weights
    """,
}
OTHER_STYLES = {
    "cross_entropy": """
        def cross_entropy(logits, labels):
            losses = [-(row[label].exp() / row.exp().sum()).log() for row, label in zip(logits, labels)]
            return sum(losses) / len(losses)
    """,
    "MLP": """
        class MLP(nn.Sequential):
            def __init__(self, inputs, hidden, classes):
                super().__init__(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, classes))
    """,
    "sgd_step": """
        def sgd_step(weights, x, labels, rate):
            errors = (x @ weights).double().softmax(1) - torch.eye(weights.shape[1])[labels]
            return (weights - rate * x.double().T @ errors / len(x)).numpy()
    """,
}


def changed(question, old, new):
    assert old in RIGHT[question]
    return question, RIGHT[question].replace(old, new)


# Each has its question and code, the points that it keeps, and words of its feedback.
WRONG = {
    "summed": (*changed("cross_entropy", ".mean()", ".sum()"), 3, "a sum in place of a mean"),
    "library": ("cross_entropy", "import torch.nn.functional as F\ndef cross_entropy(logits, labels):\n    return F.cross_entropy(logits, labels)", 0, "which this question forbids"),
    "softmax": (*changed("MLP", ".relu())", ".relu()).softmax(-1)"), 4.5, "go through a softmax"),
    "tanh": (*changed("MLP", ".relu()", ".tanh()"), about(4.2, 6), "The first returned value is wrong"),
    "detached": (*changed("MLP", ".relu()", ".relu().detach()"), about(4.2, 6), "None"),
    "uphill": (*changed("sgd_step", "lr=rate", "lr=rate, maximize=True"), 3, "`rate` had the opposite sign"),
}  # fmt: skip
