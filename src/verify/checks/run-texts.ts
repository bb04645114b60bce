// Collects the texts of a run, so that `verify` can look for the passages that judges were shown.

import type { Event } from "../../format/events.ts";
import { MASK } from "../../judging/blind.ts";
import { readText } from "../../judging/given-text.ts";
import type { ShownPassage } from "../../judging/parts.ts";
import { actionText } from "../../judging/passages.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { RunState } from "../../record/runs.ts";
import { type RunView, viewOf } from "../../record/view.ts";
import { workspaceOf } from "../../record/workspaces.ts";
import { messageText } from "../../referee/sources.ts";

/** A searchable list of texts. Passages mostly come in order, so each search starts at the previous match. */
class TextSearch {
  readonly #texts: (() => string)[] = [];
  #last = 0;

  add(text: string | null | undefined | (() => string)): void {
    if (text) this.#texts.push(typeof text === "string" ? () => text : text);
  }

  /** Whether any of the texts contains the passage. A masked name matches anything. */
  contains(passage: string): boolean {
    // A passage that was split may begin or end inside a mask.
    const pieces = passage.replace(/^(?:n?a?m?e?\])|\[n?a?m?e?$/g, "").split(MASK);
    const at = this.#texts.findIndex((_, step) => {
      return containsInOrder(this.#texts[(this.#last + step) % this.#texts.length]?.() ?? "", pieces);
    });
    if (at >= 0) this.#last = (this.#last + at) % this.#texts.length;
    return at >= 0;
  }
}

function containsInOrder(text: string, pieces: string[]): boolean {
  let from = 0;
  return pieces.every((piece) => {
    const at = text.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}

export class RunTexts {
  readonly view: RunView;
  readonly #said = new TextSearch();
  readonly #sent = new TextSearch();
  readonly #paths = new TextSearch();
  /** The contents of the files that changed, before and after. */
  readonly #files = new TextSearch();

  constructor(record: StoredRecord, { arm }: RunState, events: Event[]) {
    this.view = viewOf(record.design, arm, events);
    this.#sent.add(arm.start?.say);
    for (const one of this.view) {
      if (one.type === "message") this.#sent.add(messageText(one.message));
      if (one.type !== "step") continue;
      const calls = one.calls.flatMap((call) => [actionText(call), call.summary]);
      for (const text of [one.reasoning, one.text, one.update, ...calls]) this.#said.add(text);
      for (const { text } of one.results) this.#sent.add(text);
    }
    const listings = events.filter((event) => event.type === "workspace");
    const seen = new Set<string>();
    for (const { participant, turn, final } of listings.toReversed()) {
      const kept = workspaceOf(arm, events, participant, final ? "final" : turn);
      for (const { path, before, after } of (kept?.own ?? kept)?.changes ?? []) {
        if (!seen.has(path)) this.#paths.add(path);
        seen.add(path);
        for (const entry of [before, after]) {
          if (entry?.type !== "file" || seen.has(entry.sha256)) continue;
          seen.add(entry.sha256);
          let text: string | undefined;
          this.#files.add(() => {
            text ??= readText(entry, record.readBlob) ?? "";
            return text;
          });
        }
      }
    }
  }

  /** Whether the passage comes from this run, and from the kind of place that it names. */
  contains({ kind, by, path, text }: ShownPassage): boolean {
    if (kind === "omission" && by === "vendor") return this.view.some((one) => one.type === "step" && one.isObscured);
    if (kind === "omission" || kind === "conversation") return true;
    if (kind === "mission" || kind === "user" || kind === "result") return this.#sent.contains(text);
    // PInspect writes these passages itself to describe a changed file, so only the path is checked.
    if (kind === "change" || kind === "made") return this.#paths.contains(path ?? "\0");
    return path === undefined ? this.#said.contains(text) : this.#paths.contains(path) && this.#files.contains(text);
  }
}
