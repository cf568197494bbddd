"""Side-by-side timings of anchorsmith and its peers. `make benchmark` runs them all."""
