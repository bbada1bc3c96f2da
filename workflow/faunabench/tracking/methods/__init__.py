"""The built-in trackers' declarations."""

from faunabench.tracking.method import Method

METHODS: dict[str, Method] = {}
