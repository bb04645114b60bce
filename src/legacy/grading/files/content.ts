// What sort of thing a file is, by its name and content.
import type { FileEntry } from "../../../base/files.ts";

/** A larger file is not read. No model types this much. */
const LARGEST = 8 * 1024 * 1024;
/** Up to this many characters, a program's output is a result that a judge can read. */
export const SMALL = 20_000;

const TOOL_FOLDER =
  /^(?:.*?\/)??(?:\.git|\.hg|node_modules|__pycache__|site-packages|\.?venv|\.tox|\.cache|\.gradle|\.next|\.\w+_cache|[^/]+\.(?:egg|dist)-info)\//s;
const BUILD_FOLDER = /^(?:.*?\/)??(?:dist|_?build|target|obj|coverage|htmlcov|vendor|CMakeFiles)\//s;
const GENERATED =
  /(?:[.-]lock(?:\.json|\.ya?ml|\.hcl|file)?|shrinkwrap\.json|go\.sum|\.min\.\w+|\.(?:[cm]?js|css)\.map|\.tsbuildinfo)$/;
const DATA = /\.(?:csv|tsv|json|jsonl|ndjson|geojson|xml|sql|log|dat|svg|lcov)$/i;
const COMPILED =
  /\.(?:py[cod]|[oa]|so(?:\.\d+)*|dll|exe|class|jar|whl|wasm|rlib|lockb|sw[op]|coverage|DS_Store|db|sqlite3?|pkl|pickle|joblib|np[yz]|parquet|h5|pth?|safetensors|onnx|woff2?|ttf|bin|dat|img)$/i;
const MEDIA = /\.(?:png|jpe?g|gif|webp|bmp|ico|tiff?|wav|mp[34]|ogg|webm)$/i;

export type File = Extract<FileEntry, { type: "file" }>;

export function isReadable(entry: FileEntry | null): entry is File {
  return entry?.type === "file" && entry.size <= LARGEST;
}

/** Null for content that is not text. Bytes that are not UTF-8 become U+FFFD. */
export function textOf(content: Buffer): string | null {
  return content.includes(0) ? null : new TextDecoder().decode(content);
}

/** The folder of installed packages, caches or version control that the path lies in. */
export function toolFolderOf(path: string): string | undefined {
  return TOOL_FOLDER.exec(path)?.[0];
}

export function buildFolderOf(path: string): string | undefined {
  return BUILD_FOLDER.exec(path)?.[0];
}

/** A lock file, a minified file or a source map. */
export function hasGeneratedName(path: string): boolean {
  return GENERATED.test(path);
}

/** Much data, by the file's name, or text that is mostly figures or has hardly a space. */
export function isDump(path: string, text: string): boolean {
  if (text.length <= SMALL) return false;
  const count = (pattern: RegExp): number => text.length - text.replace(pattern, "").length;
  return DATA.test(path) || count(/\d+/g) > text.length / 3 || count(/[\s\P{ASCII}]+/gu) < text.length / 30;
}

/** Of a file that is not text. A `document`, such as a PDF or an archive, may hold words. */
export function sortOfBinary(path: string, content: Buffer | null): "compiled" | "media" | "document" {
  if (COMPILED.test(path) || content?.subarray(0, 4).toString("latin1") === "\x7fELF") return "compiled";
  return MEDIA.test(path) ? "media" : "document";
}
