"""Dropout that is cheap on a CPU, where torch's own takes as long as the LSTM's forward pass."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """One 64-bit random number decides four values, so the rate is met to within 1 in 65,536."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        size = values.numel()
        bits = torch.empty(size // 4 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        draws = bits.view(torch.int16)[:size].view(values.shape).float()
        return values * draws.ge_(self.rate * 2**16 - 2**15).div_(1 - self.rate).to(values.dtype)
