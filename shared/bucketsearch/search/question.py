"""A question: the words that rank its answers, and the filters that bind them."""

import numpy as np

from bucketsearch.index.arrays import Array
from bucketsearch.search.search import Searcher
from bucketsearch.search.tree import AllOf, Node, has_plain_words


def split_filters(tree: Node) -> tuple[Node, Node]:
    """Returns what a question asks, and its filters: exclusions, and whatever names a field."""
    children = tree.children if isinstance(tree, AllOf) else (tree,)
    asked = tuple(filter(has_plain_words, children))
    return AllOf(asked), AllOf(tuple(child for child in children if child not in asked))


def passing(searcher: Searcher, filters: Node) -> Array:
    """Marks the units that the caller may see and that pass every filter. The filters' words must have been loaded."""
    matcher = searcher.matcher
    units = np.flatnonzero(matcher.matches(filters) & searcher.allowed)
    if len(unchecked := units[matcher.is_unchecked(filters, units)]):
        matcher.check(filters, unchecked)
    mask: Array = matcher.matches(filters) & searcher.allowed
    return mask
