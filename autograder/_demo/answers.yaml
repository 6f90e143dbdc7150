# What the demo's synthetic students write as code. No person handed in any of it.

# Wrong answers, written as students write them. Each question's commonest stand first.
wrong:
  column_stats:
    - |-
      def column_stats(X):
          return X.mean(axis=0), X.std(axis=0)

  ridge_loss:
    - |-
      def ridge_loss(beta, X, y, lam):
          residuals = X @ beta - y
          return np.mean(residuals**2) + lam * np.sum(beta**2)

  ridge_gradient:
    - |-
      def ridge_gradient(beta, X, y, lam):
          return 2 / len(y) * X.T @ (X @ beta - y) + 2 * lam * beta

  lasso_loss:
    - |-
      def lasso_loss(beta, X, y, lam):
          return np.mean((X @ beta - y) ** 2) + lam * np.sum(np.abs(beta))
    - |-
      def lasso_loss(beta, X, y, lam):
          return np.sum((X @ beta - y) ** 2) + lam * np.sum(np.abs(beta[1:]))

  soft_threshold:
    - |-
      def soft_threshold(v, t):
          return np.maximum(np.abs(v) - t, 0)

  softmax:
    - |-
      def softmax(Z):
          e = np.exp(Z)
          return e / e.sum(axis=1, keepdims=True)
    - |-
      def softmax(Z):
          e = np.exp(Z - Z.max(axis=1, keepdims=True))
          return e / e.sum(axis=0, keepdims=True)

  softmax_nll:
    - |-
      def softmax_nll(W, X, y):
          Z = X @ W
          Z = Z - Z.max(axis=1, keepdims=True)
          log_p = Z - np.log(np.exp(Z).sum(axis=1, keepdims=True))
          return -np.mean(log_p[np.arange(len(y)), y])

  sigmoid:
    - |-
      def sigmoid(z):
          return 1 / (1 + np.exp(z))
    - |-
      def sigmoid(z):
          e = np.exp(z)
          return e / (1 + e)
    - |-
      def sigmoid(z):
          if z >= 0:
              return 1 / (1 + np.exp(-z))
          return np.exp(z) / (1 + np.exp(z))

  predict_proba:
    - |-
      def predict_proba(beta, X):
          z = beta[0] + np.dot(X, beta)
          return sigmoid(z)
    - |-
      def predict_proba(beta, X):
          return np.dot(X, beta)

  predict:
    - |-
      def predict(beta, X):
          probs = predict_proba(beta, X)
          return [1 if p > 0.5 else 0 for p in probs]
    - |-
      def predict(beta, X):
          return np.where(X @ beta >= 0, 1, -1)

  error_rate:
    - |-
      def error_rate(y, y_pred):
          correct = np.sum(y == y_pred)
          return correct / len(y)
    - |-
      def error_rate(y, y_pred):
          errors = 0
          for i in range(len(y)):
              if y[i] != y_pred[i]:
                  errors += 1
          return errors

  nll:
    - |-
      def nll(beta, X, y):
          p = sigmoid(X @ beta)
          return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))
    - |-
      def nll(beta, X, y):
          m = len(y)
          h = sigmoid(np.dot(X, beta))
          return -(1 / m) * np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))
    - |-
      def nll(beta, X, y):
          margins = y * X.dot(beta)
          return np.sum(np.logaddexp(0, -margins))

  nll_gradient:
    - |-
      def nll_gradient(beta, X, y):
          m = X.shape[0]
          h = sigmoid(np.dot(X, beta))
          return np.dot(X.T, h - y) / m
    - |-
      def nll_gradient(beta, X, y):
          errors = y - predict_proba(beta, X)
          return X.T @ errors
    - |-
      def nll_gradient(beta, X, y):
          grad = np.zeros(len(beta))
          for i in range(len(y)):
              grad = (sigmoid(X[i] @ beta) - y[i]) * X[i]
          return grad

  logistic_fit:
    - |-
      def logistic_fit(X, y, step, n_steps):
          beta = np.zeros(X.shape[1])
          for i in range(n_steps):
              beta = beta + step * nll_gradient(beta, X, y)
          return beta
    - |-
      def logistic_fit(X, y, step, n_steps):
          beta = np.zeros(X.shape[1])
          for i in range(1, n_steps):
              beta -= step * nll_gradient(beta, X, y)
          return beta
    - |-
      def logistic_fit(X, y, step, n_steps):
          beta = np.zeros(X.shape[1])
          for i in range(n_steps):
              update = step * nll_gradient(beta, X, y)
              beta = beta - update
              if np.linalg.norm(update) < 1e-4:
                  break
          return beta

  regularized_nll:
    - |-
      def regularized_nll(beta, X, y, alpha):
          return nll(beta, X, y) + alpha / 2 * np.dot(beta, beta)
    - |-
      def regularized_nll(beta, X, y, alpha):
          m = len(y)
          cost = nll(beta, X, y) / m
          reg = alpha / (2 * m) * np.sum(beta**2)
          return cost + reg
    - |-
      def regularized_nll(beta, X, y, alpha):
          penalty = np.linalg.norm(beta[1:])
          return nll(beta, X, y) + 0.5 * alpha * penalty

  regularized_gradient:
    - |-
      def regularized_gradient(beta, X, y, alpha):
          return nll_gradient(beta, X, y) + alpha * beta
    - |-
      def regularized_gradient(beta, X, y, alpha):
          grad = nll_gradient(beta, X, y)
          for j in range(1, len(beta)):
              grad[j] += 2 * alpha * beta[j]
          return grad

  weight_decay_step:
    - |-
      def weight_decay_step(beta, grad, step, alpha):
          return (1 - step * alpha) * beta - step * grad
    - |-
      def weight_decay_step(beta, grad, step, alpha):
          new_beta = beta.copy()
          new_beta[1:] = (1 - step * alpha) * beta[1:] - step * grad[1:]
          return new_beta

  expand_features:
    - |-
      def expand_features(X, degree):
          columns = [np.ones(len(X))]
          for i in range(1, degree):
              for j in range(i + 1):
                  columns.append(X[:, 0] ** (i - j) * X[:, 1] ** j)
          return np.array(columns).T
    - |-
      def expand_features(X, degree):
          columns = []
          for i in range(degree + 1):
              for j in range(degree + 1 - i):
                  columns.append(X[:, 0] ** i * X[:, 1] ** j)
          return np.column_stack(columns)

# No declared mistake and no rule explains this one, so the report groups it for the instructor.
undeclared:
  predict_proba: |-
    def predict_proba(beta, X):
        p = np.exp(X @ beta)
        return p / np.sum(p)

# The one planted copy: two students share these unusual answers, each with their own names.
copied:
  nll: |-
    def nll(beta, X, y):
        {total} = []
        for {row}, label in zip(X, y):
            {score} = float({row} @ beta) * (1 - 2 * label)
            {total}.append(max({score}, 0) + np.log1p(np.exp(-abs({score}))))
        return sum(sorted({total}))
  nll_gradient: |-
    def nll_gradient(beta, X, y):
        {total} = np.zeros(len(beta))
        for {row}, label in zip(X, y):
            {score} = np.array([{row} @ beta])
            {total} = {total} - (label - sigmoid({score})[0]) * {row}
        return {total}
  written_loss: >-
    (Synthetic, and planted as a copy.) Think of the error rate as a staircase: wherever you stand
    the ground is flat, so nothing tells you which way leads down. The likelihood is a ramp instead.
    We take its logarithm because a thousand small factors would round to zero, while a thousand
    small terms add up without any trouble.
copiers:
  synthetic002: {total: total, row: row, score: score}
  synthetic009: {total: acc, row: x_i, score: s}
