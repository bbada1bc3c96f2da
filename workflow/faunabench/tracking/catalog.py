"""Every tracker by name. Looking one up loads neither numba nor torch."""

from faunabench.common.errors import unknown
from faunabench.common.optional import require_boxmot
from faunabench.tracking import boxmot_adapter, external
from faunabench.tracking.learned import LEARNED
from faunabench.tracking.method import Method
from faunabench.tracking.methods import METHODS


def tracker_names() -> list[str]:
    return [*METHODS, *LEARNED, *boxmot_adapter.names()]


def find_tracker(name: str) -> Method:
    if method := METHODS.get(name) or LEARNED.get(name):
        return method
    if path := external.external_path(name):
        return external.declare(name, path, path.stat().st_mtime_ns)
    if name.startswith(boxmot_adapter.PREFIX):
        require_boxmot(name)
    if name in boxmot_adapter.names():
        return boxmot_adapter.declare(name)
    raise unknown("tracker", name, tracker_names())
