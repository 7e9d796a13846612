"""The results of read tools, kept while the data stays the same."""

import threading
from collections import OrderedDict
from copy import deepcopy

from clinic.agent.tools import ToolResult


class ReadCache:
    """Least recently used goes first. Results are copied, so no caller can alter another's."""

    def __init__(self, capacity: int = 256) -> None:
        self.hits = 0
        self.misses = 0
        self._capacity = capacity
        self._results: OrderedDict[str, ToolResult] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return len(self._results)

    def get(self, key: str) -> ToolResult | None:
        with self._lock:
            if key not in self._results:
                self.misses += 1
                return None
            self.hits += 1
            self._results.move_to_end(key)
            result = self._results[key]
        return deepcopy(result)

    def put(self, key: str, result: ToolResult) -> None:
        kept = deepcopy(result)
        with self._lock:
            self._results[key] = kept
            if len(self._results) > self._capacity:
                self._results.popitem(last=False)
