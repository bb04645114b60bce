// Changes a record of format 1 as a forger would who has read docs/format/record.md.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import canonicalize from "canonicalize";

export const LEDGER = "ledger.jsonl";
export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

export function eventsIn(record, path) {
  const lines = readFileSync(join(record, path), "utf8").split("\n");
  return lines.slice(0, -1).map((line) => JSON.parse(line).event);
}

function chainFrom(head) {
  return {
    head,
    text: "",
    add(event) {
      const json = JSON.stringify(event);
      this.head = sha256(this.head + json);
      this.text += `{"hash":"${this.head}","event":${json}}\n`;
    },
  };
}

/** Lets `edit` change the events of the file at `path` in place, then recomputes every hash of the ledger and logs. */
export function forge(record, path, edit) {
  const read = (name) => {
    const events = eventsIn(record, name);
    if (name === path) edit(events);
    return events;
  };
  const entries = read(LEDGER);
  const blobs = readdirSync(join(record, "blobs")).sort();
  const ledger = chainFrom("0".repeat(64));
  const closings = new Map();
  // Earlier seals list only the blobs of their time.
  entries.findLast(({ type }) => type === "seal").blobs = sha256(blobs.map((name) => `blobs/${name}\n`).join(""));
  for (const entry of entries) {
    ledger.add(entry.type === "close" ? { ...entry, ...closings.get(entry.log) } : entry);
    if (entry.type !== "start") continue;
    const log = chainFrom(ledger.head);
    for (const event of read(entry.log)) log.add(event);
    writeFileSync(join(record, entry.log), log.text);
    closings.set(entry.log, { sha256: sha256(log.text), bytes: Buffer.byteLength(log.text) });
  }
  writeFileSync(join(record, LEDGER), ledger.text);
}

/** Replaces a text in every request of a log, and gives each its whole body and a new hash. */
export function replaceInRequests(events, from, to) {
  const bodies = new Map();
  for (const request of events.filter(({ type }) => type === "request")) {
    const base = bodies.get(`${request.participant} ${request.base}`);
    const parts = request.body.map((part) => {
      if (Array.isArray(part)) return base.subarray(part[0], part[0] + part[1]);
      return typeof part === "string" ? Buffer.from(part) : Buffer.from(part.base64, "base64");
    });
    bodies.set(`${request.participant} ${request.call}`, Buffer.concat(parts));
    const text = Buffer.concat(parts).toString().replaceAll(from, to);
    Object.assign(request, { body: [text], sha256: sha256(text) });
  }
}

/** The text of a lock after `edit`, with a digest that fits. */
export function forgedLock(path, edit) {
  const { digest: _, ...lock } = JSON.parse(readFileSync(path, "utf8"));
  edit(lock);
  return canonicalize({ ...lock, digest: sha256(canonicalize(lock)) });
}

/** Returns the blob's name. */
export function addBlob(record, content) {
  writeFileSync(join(record, "blobs", sha256(content)), content);
  return sha256(content);
}
