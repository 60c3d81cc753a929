// From the page's state to requests to /search and /retrieve.

import { get } from "./api.js";
import { unfinishedWord } from "./query.js";

const PASSAGES_SHOWN = 3;

/**
 * Runs a search, and returns its `reply`, the `search` (`{q, match}`) that gave it, and any `unfinished` word.
 *
 * If no document has all the words, the last is tried as the start of a word before the closest results are accepted.
 * A whole word goes first because only it matches its other forms: "running*" would miss "runs".
 */
export async function runSearch(state, limit, signal) {
  const search = { q: state.q ?? "", match: "auto" };
  const reply = await fetchHits(state, search, { limit }, signal);
  const unfinished = (!reply.total || reply.matched === "question") && unfinishedWord(search.q);
  if (unfinished) {
    const wider = { q: `${search.q}*`, match: "all" };
    const widerReply = await fetchHits(state, wider, { limit }, signal).catch((error) => {
      if (error.status !== 400) throw error;
    });
    if (widerReply?.total) return { reply: widerReply, search: wider, unfinished };
  }
  return { reply, search };
}

export function fetchHits(state, { q, match }, { cursor, limit }, signal) {
  const { type, prefix, sort, copies } = state;
  const shape = { per: "document", collapse: copies !== "all" };
  return get("search", { q: withFilters(state, q), match, type, prefix, sort, ...shape, cursor, limit }, signal);
}

/** Returns `{passages, notices}`. A question that is refused or too slow gives a notice, so that the hits still show. */
export async function fetchPassages(state, signal) {
  const { q, type, prefix } = state;
  try {
    return await get("retrieve", { q: withFilters(state, q), type, prefix, limit: PASSAGES_SHOWN }, signal);
  } catch (error) {
    if (![400, 422].includes(error.status)) throw error;
    return { passages: [], notices: [{ message: `The best passages are not shown: ${error.message}` }] };
  }
}

/** The API's corrected query, without the filters that the page put before the reader's own words. */
export function suggestionOf(reply, state) {
  return filtersOf(state).reduce((q) => q?.replace(/^\w+:("[^"]*"|\S+)\s*/, ""), reply.suggestion);
}

// The filters come first, where an unclosed quote or bracket cannot swallow them.
function withFilters(state, q) {
  return [...filtersOf(state), q].join(" ");
}

function filtersOf({ year, from }) {
  return [/^\d{4}$/.test(year) && `date:${year}`, from && `from:"${from.replaceAll('"', " ")}"`].filter(Boolean);
}
