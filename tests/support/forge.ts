// Forges a record: changes its events, then recomputes every hash so that all chains are valid again.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

function read(path) {
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line).event);
}

function link(chain, event) {
  const json = JSON.stringify(event);
  chain.head = sha256(chain.head + json);
  chain.text += `{"hash":"${chain.head}","event":${json}}\n`;
}

/** `edit(events, path)` is given each log and the ledger. It changes the list in place or returns another. */
export function forge(folder, edit) {
  const edited = (path) => {
    const events = read(join(folder, path));
    return edit(events, path) ?? events;
  };
  const ledger = { head: "0".repeat(64), text: "" };
  const logs = new Map();
  for (const entry of edited("ledger.jsonl")) {
    if (entry.type === "close") Object.assign(entry, logs.get(entry.log));
    if (entry.type === "seal") {
      const names = existsSync(join(folder, "blobs")) ? readdirSync(join(folder, "blobs")).sort() : [];
      entry.blobs = sha256(names.map((name) => `blobs/${name}\n`).join(""));
    }
    link(ledger, entry);
    if (entry.type !== "start") continue;
    const log = { head: ledger.head, text: "" };
    for (const event of edited(entry.log)) link(log, event);
    writeFileSync(join(folder, entry.log), log.text);
    logs.set(entry.log, { sha256: sha256(log.text), bytes: Buffer.byteLength(log.text) });
  }
  writeFileSync(join(folder, "ledger.jsonl"), ledger.text);
}
