// Checks the record's files without interpreting their content.
import { sha256OfPieces } from "../../base/pieces.ts";
import type { Store } from "../../record/layout.ts";
import { BLOBS, blobPath, GIT_ATTRIBUTES, LEDGER_FILE, LOCK_FILE } from "../../record/layout.ts";
import { entriesOf } from "../../record/ledger.ts";
import { README } from "../../record/readme.ts";
import { blobsDigest } from "../../record/store.ts";
import type { Evidence, Findings } from "../findings.ts";

/** Checks that the ledger accounts for every file in the folder. */
export function* checkListing({ store, ledger }: Evidence): Findings {
  for (const path of store.list()) {
    if (path === LOCK_FILE || path === LEDGER_FILE || path.startsWith(`${BLOBS}/`) || ledger.logs.has(path)) continue;
    if (isOwnFile(store, path, README)) continue;
    const which = path === README.path ? ', and is not the README that "pinspect pack" writes' : "";
    yield {
      code: "extra-file",
      message: `${path} is not part of the record${which}. If it is yours, move it out of the folder.`,
    };
  }
}

/** Whether `path` is this file of PInspect's own, with its exact text. */
function isOwnFile(store: Store, path: string, own: { path: string; text: string }): boolean {
  if (path !== own.path) return false;
  // A pack checks an entry for damage only after its last piece, so the second piece is asked for too.
  const [first, second] = store.pieces(path) ?? [];
  return first?.toString() === own.text && second === undefined;
}

/** Lists the files that are not checked, so that nobody mistakes them for evidence. */
export function listIgnoredFiles(store: Store): string[] {
  return store
    .ignored()
    .filter((path) => !isOwnFile(store, path, GIT_ATTRIBUTES))
    .sort();
}

/**
 * Detects CRLF line endings, which would explain many other findings. The ledger's first line is short, so the first
 * piece of the file is enough.
 */
export function* checkLineEnds({ store }: Evidence): Findings {
  const [start] = store.pieces(LEDGER_FILE) ?? [];
  if (!start?.includes("}\r\n")) return;
  const remedy = `Put a ${GIT_ATTRIBUTES.path} that says "* -text" into the record, and check its files out again.`;
  yield { code: "ledger", message: `The line endings were changed to CRLF, as Git's autocrlf does. ${remedy}` };
}

/** Checks that each blob matches the hash in its name, and that the list of blobs matches the seal. */
export function* checkBlobs(evidence: Evidence, needed: Set<string>): Findings {
  const { store } = evidence;
  const paths = new Set(store.list(BLOBS));
  for (const path of paths) {
    const content = store.pieces(path);
    if (content === null || blobPath(sha256OfPieces(content)) !== path) {
      yield { code: "blob", message: `${path} does not match the hash in its name.` };
    }
  }
  const wanted = new Set([...needed].map(blobPath));
  const missing = [...wanted].filter((path) => !paths.has(path));
  for (const path of missing) yield { code: "blob", message: `${path} is missing.` };
  const unused = [...paths].filter((path) => !wanted.has(path)).slice(0, 20);
  if (missing.length > 0 && unused.length === 0) return;
  const suspects = unused.length > 0 ? ` Nothing refers to ${unused.join(", ")}.` : "";
  for (const { code, message } of checkBlobList(evidence)) yield { code, message: message + suspects };
}

/** Checks that the list of blobs matches the seal. */
export function* checkBlobList({ store, ledger }: Evidence): Findings {
  if (ledger.seal === null || entriesOf(ledger, "seal").at(-1)?.blobs === blobsDigest(store)) return;
  yield { code: "blob", message: "A blob was added or removed after the seal." };
}
