// A document's text, by page, slide, sheet or attachment. It can be many megabytes, so only one stretch is loaded,
// which grows at either end as it is read.

import { get } from "./api.js";
import { Part } from "./document-part.js";
import { element, fill } from "./dom.js";
import { oneAtATime } from "./timing.js";
import { actionButton, reportFailure } from "./widgets.js";
import { place } from "./wording.js";

const PARTS_PER_REQUEST = 12;
// In code points: how far back one step goes.
const EARLIER_STEP = 20_000;

/** `source` is `{bucket, key, member}`, and `position` an `offset`, a `cursor` or neither. */
export function fetchParts(source, position, signal) {
  return get("text", { ...source, ...position, limit: PARTS_PER_REQUEST }, signal);
}

export class DocumentText {
  /** Given a range of offsets, returns the matches to mark in it. */
  matchesWithin = () => [];
  /** Called with the range of each part that comes into view. */
  onSeen = () => {};
  #parts = new Map();
  #inTurn = oneAtATime();
  #sections = element("div");
  #earlier = element("div.more", {}, actionButton("earlier", () => this.#loadEarlier(), "Show earlier text"));
  #later = element("div.more", {}, actionButton("later", () => this.#loadLater(), "Show more"));
  element = element("article", { "aria-label": "Text" }, this.#earlier, this.#sections, this.#later);
  #cursor;
  #observer;
  #textStart;
  #loaded;

  /** `first` is the first reply of `fetchParts`, with at least one part. `scroller` is the element that scrolls. */
  constructor(source, first, scroller, signal) {
    Object.assign(this, { source, scroller, signal });
    this.#textStart = first.parts[0].offset;
    this.#observer = new IntersectionObserver((entries) => this.#onIntersection(entries), { root: scroller, rootMargin: "600px" });
    signal.addEventListener("abort", () => this.#observer.disconnect());
    this.#replaceWith(first);
  }

  /** Makes sure that the text at `offset` is loaded. */
  loadAround(offset) {
    return this.#inTurn(async () => {
      const { start, end } = this.#loaded;
      if ((offset < start && start > this.#textStart) || (offset >= end && this.#cursor)) {
        const reply = await fetchParts(this.source, { offset }, this.signal);
        if (reply.parts.length) this.#replaceWith(reply);
      }
    });
  }

  /** Brings the marks up to date. */
  repaint() {
    for (const part of this.#parts.values()) part.paint(this.matchesWithin(part.start, part.end));
  }

  /** Has `onSeen` called anew for the parts in view. An observer reports an element when it starts to observe it. */
  observeAgain() {
    this.#observer.disconnect();
    for (const node of [this.#earlier, this.#later, ...this.#parts.keys()]) this.#observer.observe(node);
  }

  #onIntersection(entries) {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      if (target === this.#earlier) this.#loadEarlier().catch(reportFailure);
      else if (target === this.#later) this.#loadLater().catch(reportFailure);
      else if (this.#parts.has(target)) this.onSeen(this.#parts.get(target));
    }
  }

  #replaceWith(reply) {
    fill(this.#sections);
    this.#parts.clear();
    this.#loaded = { start: reply.parts[0].offset };
    this.#append(reply);
  }

  #loadLater() {
    return this.#inTurn(async () => {
      if (this.#cursor) this.#append(await fetchParts(this.source, { cursor: this.#cursor }, this.signal));
    });
  }

  #append({ parts, next_cursor: cursor }) {
    for (const part of parts) this.#loaded.end = this.#insert(new Part(part), "append").end;
    this.#cursor = cursor;
    this.#showEnds();
  }

  #loadEarlier() {
    return this.#inTurn(async () => {
      const { start } = this.#loaded;
      if (start <= this.#textStart) return;
      const parts = [];
      for (let position = { offset: Math.max(start - EARLIER_STEP, this.#textStart) }; position; ) {
        const reply = await fetchParts(this.source, position, this.signal);
        parts.push(...reply.parts.filter(({ offset }) => offset < start));
        position = reply.next_cursor && reply.parts.at(-1).offset < start && { cursor: reply.next_cursor };
      }
      // What is being read stays where it is.
      const fromEnd = this.scroller.scrollHeight - this.scroller.scrollTop;
      this.#loaded.start = parts[0]?.offset ?? this.#textStart;
      for (const part of parts.reverse()) this.#insert(new Part(part, start), "prepend");
      this.#showEnds();
      this.scroller.scrollTop = this.scroller.scrollHeight - fromEnd;
    });
  }

  #showEnds() {
    this.#earlier.hidden = this.#loaded.start <= this.#textStart;
    this.#later.hidden = !this.#cursor;
    this.observeAgain();
  }

  /** Adds a part at one end, in the section there if that is of the same page or sheet. */
  #insert(part, end) {
    const label = place({ ...part.location, row: null }, this.source.member);
    let section = end === "append" ? this.#sections.lastChild : this.#sections.firstChild;
    if (section?.dataset.label !== label || Boolean(section.querySelector("table")) !== part.isTable) {
      const table = part.isTable && element("table.parts", { "aria-label": label || "Rows" });
      const body = table ? element("div.grid", { tabindex: 0 }, table) : element("div.parts");
      section = element("section.sheet", { "data-label": label }, label && element("h2", {}, label), body);
      this.#sections[end](section);
    }
    part.paint(this.matchesWithin(part.start, part.end));
    section.querySelector(".parts")[end](part.node);
    this.#parts.set(part.node, part);
    return part;
  }
}
