"""A lower bound on treewidth, which rules out a junction tree far sooner than a search for one fails."""

import heapq

from bayesdesk.core.job import Job
from bayesdesk.inference.factors import Factors


def compute_width_bound(factors: Factors, max_width: int, job: Job) -> int:
    """Return a lower bound on the treewidth of the arcs of `factors`, and stop once it reaches `max_width`.

    The bound is the minimum degree of a graph minor. The vertex of least degree is contracted each time.
    """
    neighbors: list[set[int]] = [set() for _ in factors.scopes]
    for *parents, child in factors.scopes:
        job.check()
        for parent in parents:
            if factors.cardinalities[parent] > 1 and factors.cardinalities[child] > 1:
                neighbors[parent].add(child)
                neighbors[child].add(parent)
    heap = sorted((len(adjacent), vertex) for vertex, adjacent in enumerate(neighbors))
    width = 0
    while heap and width < max_width:
        job.check()
        queued_degree, vertex = heapq.heappop(heap)
        adjacent = neighbors[vertex]
        if not adjacent:
            continue
        if len(adjacent) > queued_degree:
            heapq.heappush(heap, (len(adjacent), vertex))
            continue
        width = max(width, len(adjacent))
        retained = min(adjacent, key=lambda other: len(neighbors[other]))
        neighbors[vertex] = set()
        for other in adjacent:
            neighbors[other].remove(vertex)
            if other == retained or retained in neighbors[other]:
                heapq.heappush(heap, (len(neighbors[other]), other))
            else:
                neighbors[other].add(retained)
                neighbors[retained].add(other)
    return width
