// The results of a search.

import { coverageLine } from "./coverage.js";
import { saveAsCsv } from "./csv.js";
import { element, fill, icon, refill, select } from "./dom.js";
import { facetBar, showFacets } from "./facets.js";
import { hitItem } from "./hit.js";
import { PagedList } from "./paged-list.js";
import { passageList } from "./passages.js";
import { isQuestion, withoutFilters } from "./query.js";
import { go, link, listLink } from "./route.js";
import { fetchHits, fetchPassages, runSearch, suggestionOf } from "./search-request.js";
import { actionButton, announce, emptyState, note } from "./widgets.js";
import { counted } from "./wording.js";

const SORTS = {
  "": "Best match",
  date: "Newest",
  newest: "Last changed",
  oldest: "First changed",
  largest: "Largest",
};
const NO_PASSAGES = { passages: [], notices: [] };

/** Returns the function that brings the view up to date. `count` is how many hits to start with. */
export function resultsView(pane, state, signal, count) {
  const list = new PagedList({ pageSize: 20, largestPage: 100, count });
  const part = (name) => pane.querySelector(`.${name}`);
  let best = {};
  let latest;
  const saveButton = actionButton("csv", () => saveAsCsv(state, latest), icon("download"), "Save as CSV");

  /** Returns `{passages, notices}`. It asks again only when the hits have changed, since ranking by meaning is not cheap. */
  async function bestPassages({ hits, matched, total }) {
    if (!total || state.sort || !(matched === "question" || isQuestion(state.q ?? ""))) return NO_PASSAGES;
    const version = JSON.stringify([total, hits.slice(0, 10).map((hit) => [hit.key, hit.etag, hit.extracted_at])]);
    if (version !== best.version) best = { version, ...(await fetchPassages(state, signal)) };
    return best;
  }

  return async function update() {
    const { reply, search, unfinished } = await runSearch(state, list.firstLimit, signal);
    const { passages, notices } = await bestPassages(reply);
    if (!part("results")) fill(pane, skeleton());
    const isClosest = reply.matched === "question" && reply.total > 0;
    const opening = { find: unfinished && withoutFilters(search.q), matched: isClosest ? "question" : null };
    const pageOf = ({ hits, next_cursor: cursor }) => ({ items: hits, cursor });
    await list.update(pageOf(reply), {
      fetchPage: (cursor, limit) => fetchHits(state, search, { cursor, limit }, signal).then(pageOf),
      render: (hit) => hitItem(hit, opening),
      rows: part("hits"),
      more: part("more"),
    });

    latest = search;
    const found = (reply.total_exact ? "" : "At least ") + counted(reply.total, `${isClosest ? "closest " : ""}result`);
    refill(part("found"), found, unfinished && element("span", {}, ` for words that start with “${unfinished}”`));
    refill(part("order"), reply.total > 1 && select("Order", SORTS, state.sort ?? "", (sort) => go(listLink({ sort }))));
    if (!saveButton.isConnected) fill(part("save"), saveButton);
    saveButton.hidden = !reply.total;
    refill(part("coverage"), coverageLine(reply.coverage));
    showFacets(part("facets"), reply.facets, state);
    refill(part("hints"), hints(reply, state, isClosest, notices));
    refill(part("passages"), passageList(passages));
    refill(part("nothing"), !reply.total && nothingFound(state));
    if (pane.ariaBusy) announce(found);
    return reply.coverage.by_status.pending > 0 || reply.coverage.rebuilding > 0;
  };
}

function skeleton() {
  const tools = element("div.tools", {}, element("div.order"), element("div.save"));
  return element(
    "div.results",
    {},
    element("div.summary", {}, element("div", {}, element("h1.found"), element("p.coverage")), tools),
    facetBar(),
    element("div.hints"),
    element("div.passages"),
    element("ol.hits", { "aria-label": "Results" }),
    element("div.more"),
    element("div.nothing"),
  );
}

function hints(reply, state, isClosest, passageNotices) {
  const q = suggestionOf(reply, state);
  const messages = new Set([...reply.notices, ...passageNotices].map(({ message }) => message));
  return [
    q && element("p.suggestion", {}, "Did you mean ", element("a", { href: listLink({ q }) }, q), "?"),
    isClosest && note("No document has all of these words. These come closest."),
    [...messages].map(note),
  ];
}

function nothingFound({ q, type, prefix, year, from }) {
  const isFiltered = q && (type || prefix || year || from);
  return emptyState(
    "search",
    "Nothing matches",
    element("p", {}, isFiltered ? "The filters may hide what you want." : "Check the spelling, or try other words."),
    isFiltered && element("a.button", { href: link({ q }) }, "Search without filters"),
  );
}
