"""Which unlisted phrases are names, learnt from the listed ones alone.

A phrase is listed if it is a name and the vocabulary's maker came across it, which is the likelier the more passages
have it: P(listed) = sigmoid(w · features) · (1 − exp(−rate · passages)). Frequent phrases thus show how pure a kind of
phrase is, as a frequent name would be listed, and rare ones how much the vocabulary lacks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

_PENALTY = 3
# The prior of the rate's logarithm: a name that one passage has is listed about one time in twelve.
_USUAL_LOG_RATE, _LOG_RATE_SPREAD = -2.5, 1.5


class PositiveUnlabelled(NamedTuple):
    weights: NDArray
    bias: float
    rate: float

    @classmethod
    def fit(cls, features: NDArray, passages: NDArray, is_listed: NDArray, shares: NDArray) -> "PositiveUnlabelled":
        """By penalised maximum likelihood. Each phrase stands for `shares` of its kind."""
        features = features.astype(float)

        def loss(values: NDArray) -> tuple[float, NDArray]:
            weights, bias, log_rate = values[:-2], values[-2], values[-1]
            exposure = np.exp(log_rate) * passages
            is_name, is_seen = expit(features @ weights + bias), -np.expm1(-exposure)
            listed = (is_name * is_seen).clip(1e-9, 1 - 1e-9)
            likelihood = np.where(is_listed, listed, 1 - listed)
            slope = shares * np.where(is_listed, -1, 1) / likelihood * is_name
            by_logit, surprise = slope * is_seen * (1 - is_name), (log_rate - _USUAL_LOG_RATE) / _LOG_RATE_SPREAD
            by_rate = slope @ ((1 - is_seen) * exposure) + surprise / _LOG_RATE_SPREAD
            total = (_PENALTY * weights @ weights + surprise**2) / 2 - shares @ np.log(likelihood)
            return total, np.append(by_logit @ features + _PENALTY * weights, [by_logit.sum(), by_rate])

        start = np.append(np.zeros(features.shape[1]), [-4, _USUAL_LOG_RATE])
        bounds = [(None, None)] * (len(start) - 1) + [(-10, 5)]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x
        return cls(best[:-2].astype(np.float32), float(best[-2]), float(np.exp(best[-1])))

    def prior(self, features: NDArray) -> NDArray:
        """The chance that a phrase is a name, before looking it up."""
        return expit(features @ self.weights + self.bias)

    def posterior(self, features: NDArray, passages: NDArray | int) -> NDArray:
        """The chance that it is one, given that it is not listed."""
        return expit(features @ self.weights + self.bias - self.rate * passages)
