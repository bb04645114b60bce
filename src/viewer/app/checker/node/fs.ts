// A read-only `node:fs` that holds one file: the one that the reader chose. It is read a block at a time, on demand.

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** Each read from the browser is slow, and the entries of a pack are mostly read in order. */
const BLOCK_BYTES = 1024 * 1024;
const MAX_CACHED_BLOCKS = 64;

/** The file system belongs to the worker, and each worker checks one file. */
let mounted: File | undefined;
const blocks = new Map<number, Uint8Array>();

/** Makes the file readable under its own name. */
export function mount(file: File): void {
  mounted = file;
  blocks.clear();
}

export function existsSync(path: string): boolean {
  return path === mounted?.name;
}

export function statSync(path: string): { size: number; isFile(): boolean; isDirectory(): boolean } {
  return { size: find(path).size, isFile: () => true, isDirectory: () => false };
}

export function realpathSync(path: string): string {
  return find(path).name;
}

/** The path serves as the file descriptor. */
export const openSync = realpathSync;
export const fstatSync = statSync;
export const lstatSync = statSync;

export function closeSync(): void {}

export function readSync(path: string, target: Uint8Array, offset: number, length: number, position: number): number {
  const file = find(path);
  const end = Math.min(position + length, file.size);
  for (let at = position; at < end; ) {
    const start = at % BLOCK_BYTES;
    const piece = readBlock(file, at - start).subarray(start, start + end - at);
    target.set(piece, offset + at - position);
    at += piece.length;
  }
  return Math.max(0, end - position);
}

function readBlock(file: File, start: number): Uint8Array {
  const block =
    blocks.get(start) ?? new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(start, start + BLOCK_BYTES)));
  // A map keeps its order of insertion, so the first key is the block that was used longest ago.
  blocks.delete(start);
  blocks.set(start, block);
  const [oldest = start] = blocks.keys();
  if (blocks.size > MAX_CACHED_BLOCKS) blocks.delete(oldest);
  return block;
}

function find(path: string): File {
  if (mounted && path === mounted.name) return mounted;
  throw Object.assign(new Error(`${path} does not exist.`), { code: "ENOENT" });
}
