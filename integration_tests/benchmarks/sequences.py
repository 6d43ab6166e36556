"""A long run of the simulated warehouse. It exits with 1 at the first broken promise."""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from harness.sequences import play


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds, tried = range(options.first_seed, options.first_seed + options.sequences), Counter()
    with ProcessPoolExecutor() as pool:
        try:
            for counts in pool.map(play, seeds, chunksize=500):
                tried.update(counts)
        finally:
            pool.shutdown(cancel_futures=True)
    print(f"{len(seeds):,} sequences kept every promise: {dict(tried)}")


if __name__ == "__main__":
    main()
