"""training.py [killed]: a few steps, whose backward passes PyTorch runs on a thread of its own."""

import os
import signal
import sys
import time

import torch

model = torch.nn.Linear(1024, 1024, device="cuda")
batch = torch.rand(1024, 1024, device="cuda")
for _ in range(20):
    with torch.cuda.nvtx.range("step"):
        loss = model(batch).square().mean()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
torch.cuda.synchronize()

if sys.argv[1:] == ["killed"]:
    time.sleep(1)
    os.kill(os.getpid(), signal.SIGKILL)
