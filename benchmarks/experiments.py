"""How often simulated experiments are called, when they are judged 100 times as up to 30,000 users come.

python -m benchmarks.experiments [TRIALS]
"""

import sys

from tests.recall.experiments.trials import first_winner, is_called, reports

SIZE = {"users": 30_000, "looks": 100}
IDENTICAL = {
    "two arms at 10%": ([0.1] * 2, None),
    "four arms at 10%": ([0.1] * 4, None),
    "two arms at 1%, split 9 to 1": ([0.01] * 2, [9, 1]),
}


def main(trials: int) -> None:
    for name, (rates, weights) in IDENTICAL.items():
        runs = [list(reports(seed, rates, weights, **SIZE)) for seed in range(trials)]
        called = sum(any(map(is_called, run)) for run in runs)
        uneven = sum(any(report.verdict == "uneven_split" for report in run) for run in runs)
        print(f"{name}: called different in {called} of {trials}, and uneven in {uneven}", flush=True)
    for better in (0.11, 0.12):
        found = sum(first_winner(reports(seed, [0.1, better], **SIZE)) == "b" for seed in range(trials))
        print(f"10% against {better:.0%}: found in {found} of {trials}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
