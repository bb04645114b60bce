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
import type { Field } from "../experiment/fields/field.ts";
import { fieldOfPart, joinParts, type Part, splitParts } from "../experiment/fields/walk.ts";
import { EXPERIMENT } from "../experiment/settings/experiment.ts";
import { isTemplate } from "../experiment/templates.ts";
import { GitIgnores } from "../folders/git-ignores.ts";
import { isClutter } from "../folders/left-out.ts";
import { walkFolder } from "../folders/walk.ts";
import { isRepository, isRepositoryData, readRepository } from "../format/repository.ts";

/** A text that is longer than this is written to a file of its own. */
const MAX_INLINE_LENGTH = 20_000;
/** The keys are written in the order that a reader expects. All other keys come between these two lists. */
const FIRST_KEYS = ["name", "start", "vary", "repeats", "analysis", "models", "model", "agent", "system", "mission"];
const LAST_KEYS = ["measures"];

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
    const written = Object.entries((await this.#toWritten(EXPERIMENT, source, [])) as object);
    const rank = (key: string): number =>
      FIRST_KEYS.includes(key) ? FIRST_KEYS.indexOf(key) : FIRST_KEYS.length + LAST_KEYS.indexOf(key) + 1;
    const kept = written.filter(
      ([, value]) => value != null && !(isMap(value) && !(value instanceof Map) && Object.keys(value).length === 0),
    );
    const document = new Document(new Map(kept.sort(([a], [b]) => rank(a) - rank(b))), {
      aliasDuplicateObjects: false,
    });
    document.commentBefore = comment.replace(/^/gm, " ");
    visit(document, {
      // Without quotes, these would be refused as a likely mistake for null or for the name of a file.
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

  /** The reverse of `field.read`. Returns undefined for a value that is to be left out. */
  async #toWritten(field: Field, value: unknown, path: string[]): Promise<unknown> {
    if (field.kind === "json") return value;
    if (field.kind === "folder" && Array.isArray(value)) return this.#writeFolder(value, path);
    if (field.kind === "text") {
      if (isTemplate(value)) return { template: await this.#toWritten(field, value.$template, path) };
      return typeof value === "string" && value.length > MAX_INLINE_LENGTH ? this.#writeText(value, path) : value;
    }
    const parts = splitParts(field, value);
    // Some lists may be written as a single item.
    if (!parts) return field.kind === "list" ? this.#toWritten(fieldOfPart(field, 0), value, path) : value;
    const written: Part[] = [];
    for (const [key, part] of parts) {
      const writtenPart = await this.#toWritten(fieldOfPart(field, key), part, [...path, String(key)]);
      if (writtenPart !== undefined) written.push([key, writtenPart]);
    }
    return field.kind === "named" ? new Map(written) : joinParts(field, value, written);
  }

  #writeText(text: string, path: string[]): { file: string } {
    const file = `${this.#uniqueName(path)}.txt`;
    mkdirSync(dirname(join(this.#folder, file)), { recursive: true });
    writeFileSync(join(this.#folder, file), text, { flag: "wx" });
    return { file };
  }

  async #writeFolder(listing: FileEntry[], path: string[]): Promise<unknown> {
    if (listing.length === 0) return undefined;
    const folder = path.join() === "workspace" ? "workspace" : this.#uniqueName(path);
    // No real lock lists files inside .git. If a forged record did, Git on this machine would obey them.
    const forged = listing.find((entry) => /(^|\/)\.git(\/|$)/i.test(entry.path) && !isRepositoryData(entry));
    if (forged) throw unwritableError(folder, { path: forged.path, reason: "it is one of Git's internal files" });
    const { entries, streamBlob } = await new Repositories(this.#streamBlob).filesOf({ workspace: listing });
    const [skipped] = writeFiles(entries, streamBlob, join(this.#folder, folder)).skipped;
    if (skipped) throw unwritableError(folder, skipped);
    const include = this.#pathsToInclude(folder);
    const history = listing.some(
      (one) =>
        one.type === "file" &&
        isRepository(one) &&
        readRepository(Buffer.concat([...this.#streamBlob(one.sha256)])).head !== null,
    );
    return include.length > 0 || history
      ? { folder, ...(include.length > 0 && { include }), ...(history && { history }) }
      : folder;
  }

  /** The parent gave everything that was written here, so `include` must name whatever a lock would leave out. */
  #pathsToInclude(folder: string): string[] {
    const root = realpathSync.native(this.#folder);
    const { leftOut } = walkFolder(join(root, folder), folder, {
      ignores: new GitIgnores(root),
      include: [],
      locked: [],
    });
    return leftOut.filter((path) => !isClutter(path)).sort();
  }

  #uniqueName(path: string[]): string {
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

function unwritableError(folder: string, { path, reason }: { path: string; reason: string }): PInspectError {
  return new PInspectError("input", printable(`The parent's ${folder}/${path} cannot be written here: ${reason}.`));
}
