"""The parts of `longterm`, which docs/longterm.md describes. `solver` puts them together."""
