// The settings files of a repository in a sandbox.
import { GIVEN_TIME } from "../base/listings.ts";
import type { Conversion } from "../format/repository.ts";

const [NAME, EMAIL] = ["User", "user@localhost"];
const SIGNATURE = `${NAME} <${EMAIL}> ${GIVEN_TIME / 1e6} +0000`;

/** A commit without its tree. */
export const FIRST_COMMIT = `author ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nInitial commit\n`;

/** Git would repack a repository of many packs in the background, and the record would have to store the result. */
const CONFIG = `[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
\tlogallrefupdates = true
[user]
\tname = ${NAME}
\temail = ${EMAIL}
[gc]
\tauto = 0
`;

/**
 * The sandbox has no filter programs, so Git cannot compare a file from LFS with its blob. With these settings it
 * trusts the time and size in the index instead, which are the same in every sandbox.
 */
const TRUST_INDEX = "[core]\n\tcheckstat = minimal\n\ttrustctime = false\n";

/** Files are committed byte for byte, so a .gitattributes must not have Git convert them when it compares. */
const NO_CONVERSION = "* -text -ident -filter -working-tree-encoding\n";

export interface GitSettings {
  hasAttributes: boolean;
  converted: Conversion[];
  untracked: string[];
}

/** Returns the files by their paths in `.git`. Some may be empty. */
export function settingsFiles({ hasAttributes, converted, untracked }: GitSettings): [string, string][] {
  const quoted = (path: string): string => `"${toPattern(path).replace(/["\\]/g, "\\$&")}"`;
  const crlf = converted.flatMap(({ path, blob }) => (blob === null ? `${quoted(path)} text eol=crlf\n` : []));
  return [
    ["HEAD", "ref: refs/heads/main\n"],
    ["config", CONFIG + (crlf.length < converted.length ? TRUST_INDEX : "")],
    ["info/attributes", (hasAttributes ? NO_CONVERSION : "") + crlf.join("")],
    ["info/exclude", untracked.map((path) => `${toPattern(path)}\n`).join("")],
  ];
}

/** A pattern cannot hold a line break, so a wildcard stands for it. */
function toPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}
