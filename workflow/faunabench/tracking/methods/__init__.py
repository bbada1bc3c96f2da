"""The built-in trackers. Each file holds one tracker: its parameters, presets and kernel."""

from pkgutil import resolve_name

LISTED = (
    "faunabench.tracking.methods.bytetrack:METHOD",
    "faunabench.tracking.methods.ocsort:METHOD",
    "faunabench.tracking.methods.deepocsort:METHOD",
    "faunabench.tracking.methods.strongsort:METHOD",
    "faunabench.tracking.methods.botsort:METHOD",
    "faunabench.tracking.methods.imprassoc:METHOD",
    "faunabench.tracking.methods.cbiou:METHOD",
    "faunabench.tracking.methods.mcbyte:METHOD",
    "faunabench.tracking.methods.longterm:METHOD",
)
METHODS = {method.name: method for method in map(resolve_name, LISTED)}
