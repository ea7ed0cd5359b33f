"""Time the GPU path beside chunked torch.cdist times a one-hot matrix.

    python benchmarks/gpu.py [--sweep]

Needs PyTorch with a CUDA device; CuPy is timed too if it is installed.
"""

import argparse
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import torch
from timing import best_time

from skclustereval import silhouette_batch, silhouette_score


def data(n, d, clustered, k=8):
    torch.manual_seed(0)
    X = torch.randn(n, d, device="cuda")
    if clustered:
        X += 3 * torch.randn(k, d, device="cuda")[torch.arange(n) % k]
        return X, np.arange(n) % k
    return X, lloyd(X, k)


def lloyd(X, k, steps=10):
    """k-means labels, made on the device so that the benchmark need not wait."""
    centres = X[torch.randperm(len(X))[:k]]
    for _ in range(steps):
        labels = torch.cdist(X, centres).argmin(dim=1)
        members = torch.nn.functional.one_hot(labels, k).to(X.dtype)
        centres = members.T @ X / members.sum(dim=0).clamp(min=1)[:, None]
    return labels.cpu().numpy()


def peer(X, labels, chunk):
    members = torch.nn.functional.one_hot(torch.tensor(labels, device="cuda")).to(X.dtype)
    sums = torch.cat([torch.cdist(rows, X) @ members for rows in X.split(chunk)])
    sizes = members.sum(dim=0)
    a = (sums * members).sum(dim=1) / (members @ sizes - 1)
    b = (sums / sizes).masked_fill(members > 0, torch.inf).amin(dim=1)
    return float(((b - a) / torch.maximum(a, b)).mean())


def one_labeling(d, clustered, n=200_000):
    X, labels = data(n, d, clustered)
    tries = [best_time(lambda c=chunk: peer(X, labels, c), 0.7) for chunk in (2048, 8192)]
    theirs, expected = min(tries)
    arrays = {"PyTorch": X}
    if find_spec("cupy"):
        arrays["CuPy"] = import_module("cupy").from_dlpack(X)
    for library, array in arrays.items():
        silhouette_score(array, labels)  # CuPy compiles its kernels on first use
        took, score = best_time(lambda a=array: silhouette_score(a, labels), 1)
        print(
            f"| {'blobs' if clustered else 'noise'}, d={d} | {library} | {took:.3f} | "
            f"{theirs:.3f} | {theirs / took:.1f}x | {abs(score - expected):.0e} |",
            flush=True,
        )


def sweep(clustered):
    X, _ = data(1_000_000, 384, clustered)
    labelings = [lloyd(X, k) for k in range(2, 21)]
    torch.cuda.reset_peak_memory_stats()
    took, _ = best_time(lambda: silhouette_batch(X, labelings), 1e-9)
    peak = torch.cuda.max_memory_allocated() / 2**30
    kind = "blobs" if clustered else "noise"
    print(f"19 labelings of 1,000,000 x 384 {kind}: {took:.1f} s, peak {peak:.1f} GiB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sweep", action="store_true", help="also score a million rows")
    args = parser.parse_args()
    print(torch.cuda.get_device_name())
    print("| Data | Arrays | Ours (s) | cdist (s) | Ratio | Difference |")
    print("| --- | --- | --: | --: | --: | --: |")
    for d in (16, 384):
        for clustered in (True, False):
            one_labeling(d, clustered)
    for clustered in (True, False) if args.sweep else ():
        sweep(clustered)
