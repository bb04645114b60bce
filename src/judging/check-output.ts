// What a check's output says: its number, and the programs that it did not find.
import type { FileEntry, StreamBlob } from "../base/files.ts";
import type { Check } from "../format/check.ts";

/** A larger file of a check's is data, and names no program. */
const LARGEST_SCRIPT = 256 * 1024;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** How bash, dash, BusyBox, env and make say so. A name with a slash is a file, which the subject may be meant to make. */
const NOT_FOUND = [
  /: ([\w.+-]+): (?:command )?not found$/gm,
  /\benv: ['‘]?([\w.+-]+)['’]?: No such file or directory$/gm,
  /^make(?:\[\d+\])?: ([\w.+-]+): No such file or directory\n.*Error 127$/gm,
];

/** Any other missing module may be one that the subject is meant to write. */
const WELL_KNOWN =
  String.raw`pytest pytest_\w+ nose2? tox coverage hypothesis mypy ruff flake8 pylint black pip setuptools
  freezegun numpy pandas polars pyarrow scipy sklearn statsmodels torch tensorflow jax transformers matplotlib seaborn sympy
  networkx nltk PIL cv2 openpyxl requests httpx aiohttp flask django fastapi pydantic sqlalchemy psycopg2 boto3 bs4 lxml
  jinja2 jsonschema yaml dotenv dateutil pytz tqdm psutil cryptography`.split(/\s+/);
const PYTHON_PACKAGE = new RegExp(String.raw`No module named '?(${WELL_KNOWN.join("|")})\b(?!\.)`, "g");

/** How pip, uv, npm, Yarn, apt, Cargo, Go, Maven, Gradle and Git say that they could not download. */
const NOT_DOWNLOADED =
  /Retrying \(Retry\(.*(?:name resolution|Name or service not known)|error: Failed to (?:fetch|download)|npm (?:error|ERR!) (?:code|errno) (?:EAI_AGAIN|ENOTFOUND)|getaddrinfo \w+ registry\.|Temporary failure resolving '|spurious network error|^go: .*dial tcp|Could not transfer artifact|Could not GET 'http|fatal: unable to access 'http/m;
/** How any program says that it found no network, or no server. */
const NOT_REACHED =
  /Could not resolve host|unable to resolve host|Temporary failure in name resolution|Name or service not known|Network is unreachable|\b(?:EAI_AGAIN|ENOTFOUND|ECONNREFUSED|UnknownHostException)\b|Connection refused|Couldn't connect to server/i;

/** A package manager looked for the network, which no check has. */
export function failedToDownload(output: string): boolean {
  return NOT_DOWNLOADED.test(output);
}

export function failedToConnect(output: string): boolean {
  return NOT_REACHED.test(output);
}

/** The number on the last line that is not blank; null if that line is anything else. */
export function numberIn(output: string): number | null {
  const text = output.trimEnd();
  const line = text.slice(Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1).trim();
  return NUMBER.test(line) && Number.isFinite(Number(line)) ? Number(line) + 0 : null;
}

/** Programs and well-known Python packages. */
export function missingPrograms(output: string): string[] {
  return namesIn(output, [...NOT_FOUND, PYTHON_PACKAGE]);
}

function namesIn(output: string, patterns: RegExp[]): string[] {
  const names = patterns.flatMap((pattern) => [...output.matchAll(pattern)].map(([, name]) => name));
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** Those that the check itself asks for. One that only the subject's code asks for is the subject's own failure. */
export function missingFromCheck(output: string, ownTexts: () => Iterable<string>): string[] {
  const missing = missingPrograms(output);
  if (missing.length === 0) return [];
  const texts = [...ownTexts()];
  const words = new Set(texts.flatMap((text) => text.match(/[\w+-]+(?:\.\d+)?/g) ?? []));
  const programs = namesIn(output, NOT_FOUND);
  return missing.filter((name) =>
    programs.includes(name) ? words.has(name) : texts.some((text) => importsInPython(text, name)),
  );
}

/** A package's name is often a plain word too, as in `config.yaml` or "counts the requests". */
function importsInPython(text: string, name: string): boolean {
  const before = String.raw`\bimport +(?:[\w.]+(?: as \w+)?, *)*|[\s'"]-[mp][\s'",]*|import\w*\(['"]`;
  return new RegExp(String.raw`(?:${before})${name}\b|\bfrom +${name}(?:\.\w+)* +import\b`).test(text);
}

export function notInstalled(names: string[]): string {
  return `${names.join(", ")} ${names.length > 1 ? "are" : "is"} not installed in the sandbox`;
}

/** The check's command and the texts of its own files. */
export function* checkScripts({ run, files }: Check, streamBlob: StreamBlob): Iterable<string> {
  yield run ?? "";
  yield* textsIn(files, streamBlob);
}

export function* textsIn(files: FileEntry[], streamBlob: StreamBlob): Iterable<string> {
  for (const file of files) {
    if (file.type === "file" && file.size <= LARGEST_SCRIPT)
      yield Buffer.concat([...streamBlob(file.sha256)]).toString();
  }
}
