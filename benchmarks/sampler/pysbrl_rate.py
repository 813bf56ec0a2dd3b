"""Prints pysbrl's proposals per CPU second. It runs in an environment that has pysbrl."""

import sys
from time import process_time

import pysbrl

rules, labels, proposals = sys.argv[1], sys.argv[2], int(sys.argv[3])
CHAINS = 4


def seconds(iterations: int) -> float:
    start = process_time()
    pysbrl.train_sbrl(
        rules, labels, lambda_=5, eta=1, max_iters=iterations, n_chains=CHAINS, alpha=1, seed=0
    )
    return process_time() - start


# A run of one iteration is all loading.
print(CHAINS * proposals / (seconds(proposals) - seconds(1)))
