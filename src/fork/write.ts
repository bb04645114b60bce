// Turns a source back into an experiment file and the folders that it names.
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Document, Scalar, visit } from "yaml";
import { Repositories } from "../agents/repositories.ts";
import { PInspectError } from "../base/errors.ts";
import { writeFiles } from "../base/extract.ts";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { printable } from "../base/text.ts";
import { isMap } from "../base/values.ts";
import type { Named } from "../experiment/source.ts";
import { GitIgnores } from "../folders/git-ignores.ts";
import { isClutter } from "../folders/left-out.ts";
import { walkFolder } from "../folders/walk.ts";
import { isRepository, readRepository } from "../format/repository.ts";

/** A longer text gets a file of its own. */
const LONGEST_INLINE = 20_000;
const NAMED = ["partners", "tools", "mcp", "conclusions", "behaviours", "checks"];
const FOLDERS = ["workspace", "files", "context"];
/** These stand in a source as they were written. */
const VERBATIM = ["models", "input", "setup", "command"];
/** The order in which a reader expects them. The other keys come between the two lists. */
const FIRST = ["name", "start", "vary", "repeats", "analysis", "models", "model", "agent", "system", "mission"];
const LAST = ["measures"];

export class SourceWriter {
  readonly #folder: string;
  readonly #streamBlob: StreamBlob;
  readonly #names = new Set<string>();

  constructor(folder: string, streamBlob: StreamBlob) {
    this.#folder = folder;
    this.#streamBlob = streamBlob;
  }

  /** Writes the folders and long texts, and returns the YAML that names them. */
  async yaml(source: object, comment: string): Promise<string> {
    const written = Object.entries((await this.#written(source, [])) as object);
    const rank = (key: string): number =>
      FIRST.includes(key) ? FIRST.indexOf(key) : FIRST.length + LAST.indexOf(key) + 1;
    const kept = written.filter(
      ([, value]) => value != null && !(isMap(value) && !(value instanceof Map) && Object.keys(value).length === 0),
    );
    const document = new Document(new Map(kept.sort(([a], [b]) => rank(a) - rank(b))), {
      aliasDuplicateObjects: false,
    });
    document.commentBefore = comment.replace(/^/gm, " ");
    visit(document, {
      // Without quotes, these would be taken for a slip: no text, or a file's name.
      Scalar(key, node) {
        if (
          key !== "key" &&
          /^(none|[^\n]*[./]\w[^\n]*|workspace|files)$/i.test(String(node.value)) &&
          typeof node.value === "string"
        )
          node.type = Scalar.QUOTE_DOUBLE;
      },
      Seq(_key, node) {
        node.flow = node.items.every((item) => item instanceof Scalar && String(item.value).length < 30);
      },
    });
    return document.toString({ lineWidth: 0, flowCollectionPadding: false });
  }

  /** `key` is null for a name that the user chose, which says nothing of the value. */
  async #written(value: unknown, path: string[], key: string | null = null): Promise<unknown> {
    if (key !== null && VERBATIM.includes(key)) return value;
    if (typeof value === "string") return value.length > LONGEST_INLINE ? this.#text(value, path) : value;
    if (Array.isArray(value)) {
      if (FOLDERS.includes(key ?? "") && value.every(isMap)) return this.#listing(value as FileEntry[], path);
      const isNamed = NAMED.includes(key ?? "");
      const parts = isNamed ? (value as Named<unknown>) : value.map((item, at) => ({ name: String(at), value: item }));
      const written = new Map<string, unknown>();
      for (const part of parts) written.set(part.name, await this.#written(part.value, [...path, part.name]));
      return isNamed ? written : [...written.values()];
    }
    if (!isMap(value)) return value;
    if (typeof value.$template === "string") return { template: await this.#written(value.$template, path) };
    const entries: [string, unknown][] = [];
    for (const [name, part] of Object.entries(value)) {
      const written = await this.#written(part, [...path, name], key === "values" ? null : name);
      if (written !== undefined) entries.push([name, written]);
    }
    return Object.fromEntries(entries);
  }

  #text(text: string, path: string[]): { file: string } {
    const file = `${this.#name(path)}.txt`;
    mkdirSync(dirname(join(this.#folder, file)), { recursive: true });
    writeFileSync(join(this.#folder, file), text, { flag: "wx" });
    return { file };
  }

  async #listing(listing: FileEntry[], path: string[]): Promise<unknown> {
    if (listing.length === 0) return undefined;
    const folder = path.join() === "workspace" ? "workspace" : this.#name(path);
    // No lock lists Git's own files, and Git on this machine would obey a forged record's.
    const forged = listing.find((entry) => /(^|\/)\.git(\/|$)/i.test(entry.path) && !isRepository(entry));
    if (forged) throw unwritable(folder, { path: forged.path, reason: "it is a file of Git's own" });
    const { entries, streamBlob } = await new Repositories(this.#streamBlob).filesOf(listing);
    const [skipped] = writeFiles(entries, streamBlob, join(this.#folder, folder)).skipped;
    if (skipped) throw unwritable(folder, skipped);
    const include = this.#leftOutOf(folder);
    const history = listing.some(
      (one) => one.type === "file" && isRepository(one) && readRepository(this.#streamBlob(one.sha256)).head !== null,
    );
    return include.length > 0 || history
      ? { folder, ...(include.length > 0 && { include }), ...(history && { history }) }
      : folder;
  }

  /** The parent gave everything that was written here, so `include` must name whatever a lock would leave out. */
  #leftOutOf(folder: string): string[] {
    const root = realpathSync.native(this.#folder);
    const { leftOut } = walkFolder(join(root, folder), folder, {
      ignores: new GitIgnores(root),
      include: [],
      locked: [],
    });
    return leftOut.filter((path) => !isClutter(path)).sort();
  }

  #name(path: string[]): string {
    const words = path.filter((word) => word !== "measures" && word !== "files");
    let name = `files/${words
      .join("-")
      .replace(/[^\w-]+/g, "_")
      .slice(0, 100)}`;
    while (this.#names.has(name.toLowerCase())) name += "_";
    this.#names.add(name.toLowerCase());
    return name;
  }
}

function unwritable(folder: string, { path, reason }: { path: string; reason: string }): PInspectError {
  return new PInspectError("input", printable(`The parent's ${folder}/${path} cannot be written here: ${reason}.`));
}
