// Lists a sandbox's folder and copies its files out in bounded batches. Files that are not copied are listed as
// skipped.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod";
import { byPath, type FileEntry, type KeepBlob, Mode, Owner } from "../../base/files.ts";
import type { Delta } from "../../base/listings.ts";
import { PIECE_BYTES } from "../../base/pieces.ts";
import { formatThousands, MIB } from "../../base/units.ts";
import {
  type ByteRange,
  type ListCall,
  type Listed,
  PAGE_ENTRIES,
  PATH_BYTES,
  TARGET_LENGTH,
} from "../guest/protocol.ts";
import type { CollectOptions } from "../types.ts";
import type { LayerView } from "./layer-view.ts";
import { type Ask, batches, isInside } from "./transfer.ts";

/** The limits of one listing. A log line must have room for two listings: the workspace and the home. */
const LISTING = { entries: 500_000, bytes: 96 * MIB };
/** JSON may spend six bytes on each byte of a path and of a link's target. */
const ENTRY_BYTES = 13 * 4096;

type ListedFile = Extract<Listed, { type: "file" }>;
/** Every name of one file. */
type Names = [ListedFile, ...ListedFile[]];
/** A string says why the content is not kept. */
type Content = { sha256: string; size: number } | string;

const text = z.string().max(PATH_BYTES);
const path = text.refine(isInside);
const reason = z.string().max(200);
const [mode, mtime, owner] = [Mode, z.int(), Owner.optional()];
const Entry: z.ZodType<Listed> = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("file"),
    path,
    size: z.int().min(0),
    mode,
    mtime,
    owner,
    inode: reason.optional(),
    sparse: z.literal(true).optional(),
  }),
  z.object({ type: z.literal("folder"), path, mode, mtime, owner }),
  z.object({ type: z.literal("gone"), path: text }),
  z.object({ type: z.literal("link"), path, target: z.string().max(TARGET_LENGTH), mtime, owner }),
  z
    .object({ type: z.literal("skipped"), path: text, reason, special: z.enum(["pipe", "socket"]).optional() })
    .refine((entry) => entry.special === undefined || isInside(entry.path)),
]);
const Page = z.array(Entry).max(PAGE_ENTRIES);
const Sizes = z.array(z.union([z.int().min(0), reason]));

/** With `changesBut`, only the changes since `mark` are collected. With `view`, the layer's files are left out. */
type Options = CollectOptions & Pick<ListCall, "changesBut"> & { view?: LayerView | undefined };

export async function collectFiles(ask: Ask, folder: string, keep: KeepBlob, options: Options): Promise<Delta> {
  const listed = await withoutInstalled(ask, folder, await listFiles(ask, folder, options), options.view);
  const entries: FileEntry[] = listed.filter((entry) => entry.type !== "file" && entry.type !== "gone");
  const add = (names: Names, content: Content): void => {
    const hardLink = names.length > 1 ? { hardLink: names[0].path } : {};
    for (const { path, mode, mtime, owner, sparse } of names) {
      const attributes = { executable: (mode & 0o100) !== 0, mode, mtime, ...(owner && { owner }), ...hardLink };
      if (typeof content === "string") entries.push({ type: "skipped", path, reason: content });
      else entries.push({ type: "file", path, ...content, ...attributes, ...(sparse && { sparse }) });
    }
  };
  const small: Names[] = [];
  let room = options.disk * MIB;
  // Sparse files can exceed the disk limit, so they come last and crowd out no other file.
  const files = groupByInode(listed).sort(
    ([a], [b]) => Number(a.sparse ?? 0) - Number(b.sparse ?? 0) || a.size - b.size,
  );
  const tooLarge = `with its holes filled, it does not fit the disk of ${formatThousands(options.disk)} MiB`;
  for (const names of files) {
    room -= names[0].size;
    if (room < 0) for (const { path, size } of names) entries.push({ type: "skipped", path, reason: tooLarge, size });
    else if (names[0].size <= PIECE_BYTES) small.push(names);
    else add(names, await keepLarge(ask, folder, names[0], keep));
  }
  for await (const [names, content] of keepSmall(ask, folder, small, ([first]) => first, keep)) add(names, content);
  const removed = listed.flatMap(({ type, path }) => (type === "gone" && isInside(path) ? path : []));
  return { removed, files: entries.sort(byPath) };
}

/** Leaves out the files that were touched or written again, but have the content and mode that the layer has. */
async function withoutInstalled(ask: Ask, folder: string, listed: Listed[], view?: LayerView): Promise<Listed[]> {
  const candidates = listed.filter((entry): entry is ListedFile => entry.type === "file" && !!view?.hashOf(entry));
  const same = new Set<Listed>();
  const compare = (file: ListedFile, content: Content): void => {
    if (typeof content !== "string" && content.sha256 === view?.hashOf(file)) same.add(file);
  };
  const hashOnly: KeepBlob = async (pieces) => {
    const hash = createHash("sha256");
    for await (const piece of pieces) hash.update(piece);
    return hash.digest("hex");
  };
  for (const file of candidates.filter(({ size }) => size > PIECE_BYTES)) {
    compare(file, await keepLarge(ask, folder, file, hashOnly));
  }
  const small = candidates.filter(({ size }) => size <= PIECE_BYTES);
  for await (const [file, content] of keepSmall(ask, folder, small, (one) => one, hashOnly)) compare(file, content);
  return listed.filter((entry) => !same.has(entry));
}

/** Reads files that each fit in one piece, many at a time. */
async function* keepSmall<Item>(
  ask: Ask,
  folder: string,
  items: Item[],
  fileOf: (item: Item) => ListedFile,
  keep: KeepBlob,
): AsyncGenerator<[Item, Content]> {
  for (const batch of batches(items, (item) => fileOf(item).size)) {
    const stretches = batch.map(fileOf).map(({ path, size }) => ({ path, start: 0, size }));
    const contents = await readRanges(ask, folder, stretches);
    for (const [index, item] of batch.entries()) {
      const content = contents[index] ?? "";
      yield [item, typeof content === "string" ? content : { sha256: await keep([content]), size: content.length }];
    }
  }
}

function groupByInode(listed: Listed[]): Names[] {
  const files = new Map<string | ListedFile, Names>();
  for (const entry of listed) {
    if (entry.type !== "file") continue;
    const names = files.get(entry.inode ?? entry);
    if (names) names.push(entry);
    else files.set(entry.inode ?? entry, [entry]);
  }
  return [...files.values()];
}

async function listFiles(ask: Ask, folder: string, options: Options): Promise<Listed[]> {
  const { paths = ["."], except = [], changesBut, view } = options;
  const chosen = paths
    .map((path) => posix.normalize(path).replace(/\/$/, ""))
    .filter((path) => path === "." || isInside(path));
  const entries = new Map<string, Listed>();
  for (let [count, bytes] = [0, 0]; ; ) {
    const page = await ask({
      call: { op: "list", folder, paths: chosen, except, changesBut, sinceMark: view && true, first: count === 0 },
      replyBytes: PAGE_ENTRIES * ENTRY_BYTES,
      parse(_, body) {
        bytes += body.length;
        return Page.parse(JSON.parse(body.toString()));
      },
    });
    count += page.length;
    for (const entry of page) entries.set(entry.path, entry);
    if (page.length < PAGE_ENTRIES) break;
    if (count > LISTING.entries || bytes > LISTING.bytes) {
      const reason = `the listing stops at ${formatThousands(LISTING.entries)} entries or ${LISTING.bytes / MIB} MiB`;
      entries.set(".", { type: "skipped", path: ".", reason });
      break;
    }
  }
  return [...entries.values()].sort(byPath);
}

class Unreadable extends Error {}

async function keepLarge(ask: Ask, folder: string, { path, size }: ListedFile, keep: KeepBlob): Promise<Content> {
  let start = 0;
  async function* pieces(): AsyncGenerator<Buffer> {
    while (start < size) {
      const wanted = Math.min(PIECE_BYTES, size - start);
      const [piece = ""] = await readRanges(ask, folder, [{ path, start, size: wanted }]);
      if (typeof piece === "string") throw new Unreadable(piece);
      start += piece.length;
      yield piece;
      if (piece.length < wanted) return;
    }
  }
  try {
    return { sha256: await keep(pieces()), size: start };
  } catch (error) {
    if (error instanceof Unreadable) return error.message;
    throw error;
  }
}

/** A string in place of the content says why the file could not be read. */
function readRanges(ask: Ask, folder: string, stretches: ByteRange[]): Promise<(Buffer | string)[]> {
  return ask({
    call: { op: "read", folder, stretches },
    replyBytes: stretches.reduce((sum, { size }) => sum + size, 0),
    parse(value, body) {
      const sizes = Sizes.parse(value);
      let offset = 0;
      return stretches.map((stretch, index) => {
        const size = sizes[index];
        if (typeof size === "string") return size;
        if (size === undefined || size > stretch.size || offset + size > body.length)
          throw new Error("a size is wrong");
        offset += size;
        return body.subarray(offset - size, offset);
      });
    },
  });
}
