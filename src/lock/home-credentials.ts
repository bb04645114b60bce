// Refuses a `home` folder that holds a credential inside an ordinary file. Files that only hold credentials are left out
// when the folder is listed.
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { printable, truncateList } from "../base/text.ts";
import { visitContents } from "../experiment/contents.ts";
import { isSecret } from "../models/keys.ts";

/** A setting, a variable, a header or an option whose name says that its value is a credential. */
const NAMED =
  /(?<![\w-])([\w-]{0,60}(?:key|token|secret|password|passwd|credentials?|authorization|[_-]pat))\\?["']?(?:\s*[:=]\s*|",\s*| )\\?["']?(?:(?:Bearer|Basic|token) )?([\w./+=~-]{16,})(?![\w./+=~(-])/gi;
const IN_URL = /:\/\/[^\s/:@"']{0,100}:(?!\$)([^\s/@"']{8,200})@/g;
/** The forms that vendors give their keys. */
const PREFIXED =
  /(?<![\w-])((?:sk-|sk_live_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|npm_|hf_|AIza)(?=[\w-]*\d)[\w-]{24,}|AKIA(?![A-Z\d]*EXAMPLE)[A-Z\d]{16})/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----(\\n|\s)+[\w+/]{40}/;
/** Code and prose use such names for other things, so only their keys of a known form are refused. */
const CODE_OR_PROSE = /\.(mdx?|txt|html|[cm]?[jt]sx?|map|py)$/;
const MAX_BYTES = 4 * 1024 * 1024;

/** `blobs` are the hashes of the files that `streamBlob` can read, if it cannot read all. */
export function refuseHomeCredentials(parts: object[], streamBlob: StreamBlob, blobs?: ReadonlySet<string>): void {
  const found = new Map<string, string | null>();
  visitContents(parts, {
    entry({ path, sha256 }, at) {
      if (at.at(-2) !== "home" || sha256 === null || found.has(sha256) || blobs?.has(sha256) === false) return;
      const text = Buffer.concat([...streamBlob(sha256)]).toString("latin1", 0, MAX_BYTES);
      const what = findCredential(path, text);
      found.set(sha256, what && `  ${path}: ${what}`);
    },
  });
  const lines = [...found.values()].filter((line) => line !== null);
  if (lines.length === 0) return;
  const remedy =
    "Delete each value or replace it with a word such as `placeholder`, or list the file under `home.exclude`.";
  const message = [
    "The lock and the record would expose a credential in the `home` folder:",
    ...truncateList(lines),
    remedy,
  ];
  throw new PInspectError("input", printable(message.join("\n")));
}

/** Describes the first credential without quoting it. */
export function findCredential(path: string, text: string): string | null {
  const lineOf = (index: number): string => `in line ${text.slice(0, index).split("\n").length}`;
  if (!CODE_OR_PROSE.test(path)) {
    for (const { 1: name, 2: value = "", index } of text.matchAll(NAMED)) {
      // A path, the name of a variable and words with hyphens between them only point to a credential.
      const isReference = /^[./~]|^[A-Z_]+$|^[a-z._-]+$/.test(value);
      if (isSecret(value) && !isReference) return `the value of ${name} ${lineOf(index)}`;
    }
    const url = [...text.matchAll(IN_URL)].find(
      ([, password]) => !/^(placeholder|password|postgres)$/.test(password ?? ""),
    );
    if (url) return `the password of a URL ${lineOf(url.index)}`;
  }
  const key = [...text.matchAll(PREFIXED)].find(([value]) => isSecret(value.slice(-20))) ?? PRIVATE_KEY.exec(text);
  return key && `a key ${lineOf(key.index)}`;
}
