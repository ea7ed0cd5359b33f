"""Time skclustereval beside its peers, and check that the answers agree.

    python benchmarks/speed.py [--quick] [--scale 10 --no-peers] [words in case names]

Times are the best of a few runs. Peak memory is what tracemalloc sees in one more run
of ours, which covers NumPy's arrays. Exits with 1 if an answer differs.
"""

import argparse
import sys
import warnings

import numpy as np
from cases import CASES, MOST_ROWS
from timing import best_time, peak_mib


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="run cases whose name has any of these")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, one run")
    parser.add_argument("--scale", type=float, default=1, help="multiply the rows")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    scale, seconds = (args.scale / 10, 1e-9) if args.quick else (args.scale, 1.5)
    print("| Case | Rows | Ours (s) | Peak MiB | Peer | Peer (s) | Ratio | Agree |")
    print("| --- | --: | --: | --: | --- | --: | --: | --- |")
    agreed = True
    for name, rows, build in CASES:
        if args.words and not any(word in name for word in args.words):
            continue
        n = max(int(rows * scale), min(rows, 150))
        if n > MOST_ROWS.get(name, n):
            continue
        ours = peers = None  # free the last case's data first
        try:
            ours, peers = build(n, np.random.default_rng(args.seed))
        except FileNotFoundError:
            print(f"| {name} | its data is not here | | | | | | |", flush=True)
            continue
        took, answer = best_time(ours, seconds)
        start = f"| {name} | {n:,} | {took:.3g} | {peak_mib(ours):.0f} |"
        if args.no_peers or not peers:
            print(start, "| | | |", flush=True)
            continue
        for peer, function in peers.items():
            if function is None:
                print(start, f"{peer} | not installed | | |", flush=True)
            else:
                theirs, expected = best_time(function, seconds)
                # A peer that does another job returns None.
                same = expected is None or np.allclose(answer, expected, rtol=0, atol=1e-5)
                agreed &= same
                verdict = "yes" if same else "NO"
                print(
                    start, f"{peer} | {theirs:.3g} | {theirs / took:.1f}x | {verdict} |", flush=True
                )
            start = "| | | | |"
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
