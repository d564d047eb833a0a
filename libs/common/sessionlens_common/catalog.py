"""The bundles that a process can serve. An analysis stays with the bundle that it began on."""

from collections.abc import Iterable

from sessionlens_common.bundle import Bundle


class Catalog:
    def __init__(self, current: Bundle, others: Iterable[Bundle] = ()) -> None:
        self.current = current
        self.bundles = {bundle.version: bundle for bundle in (*others, current)}
