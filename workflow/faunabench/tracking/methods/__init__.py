"""The built-in trackers. Each file holds one tracker: its parameters, presets and kernel."""

from faunabench.tracking.methods import (
    botsort,
    bytetrack,
    cbiou,
    deepocsort,
    imprassoc,
    longterm,
    mcbyte,
    ocsort,
    strongsort,
)

METHODS = {
    module.METHOD.name: module.METHOD
    for module in (
        bytetrack,
        ocsort,
        deepocsort,
        strongsort,
        botsort,
        imprassoc,
        cbiou,
        mcbyte,
        longterm,
    )
}
