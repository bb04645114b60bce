// Tells a Node module or Python package that the sandbox lacks from a file that the subject is meant to make.
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { type FileEntry, type StreamBlob, withinAny } from "../base/files.ts";
import type { Check } from "../format/check.ts";
import type { Arm } from "../format/design.ts";
import type { Participant } from "../format/participant.ts";
import type { Left } from "./check-files.ts";
import { checkScripts, missingPrograms, textsIn } from "./check-output.ts";
import { type Manifest, NODE_MANIFEST, PYTHON_MANIFEST, readManifest } from "./manifests.ts";

export interface CheckSetting {
  check: Check;
  /** Of each arm that the check is tried for. They have the same workspace. */
  subjects: Pick<Participant, "workspace" | "mission" | "system" | "messages" | "network">[];
  streamBlob: StreamBlob;
}

interface Language {
  source: RegExp;
  /** Each of these three has a module's name as its first group. */
  notFound: RegExp;
  anyImport: RegExp;
  /** Not indented, so that no condition guards it. */
  plainImport: RegExp;
  /** The files that declare dependencies. */
  manifest: RegExp;
  /** A name that is no path leads only to an installed package. */
  needsInstalling: boolean;
  /** The interpreter behind each program that runs source files. */
  interpreters: Record<string, string>;
  /** A command that says of each of these modules that is absent what `notFound` finds. */
  probe(interpreter: string, names: string[], folders: string[]): string;
}

const PACKAGE = String.raw`((?:@[\w.-]+/)?\w[\w.-]*)[/'"]`;

const LANGUAGES: Language[] = [
  {
    source: /\.[cm]?[jt]sx?$/,
    notFound: new RegExp(`Cannot find (?:module|package) '${PACKAGE}`, "g"),
    anyImport: new RegExp(String.raw`\b(?:from|import|require)[ (]*\\?['"]${PACKAGE}`, "g"),
    plainImport: new RegExp(
      String.raw`^(?:import (?!type )(?:[^;'"]*from )?|(?:const|let|var) [^;'"=]*= require\()['"]${PACKAGE}`,
      "gm",
    ),
    manifest: NODE_MANIFEST,
    needsInstalling: true,
    interpreters: { node: "node" },
    probe: (node, names, folders) => `${node} -e '
      const places = ${JSON.stringify(folders)}.flatMap((folder) => require("module").createRequire(path.resolve(folder, "x")).resolve.paths("x"));
      for (const name of process.argv.slice(1))
        if (!places.some((place) => fs.existsSync(path.join(place, name)))) console.log("Cannot find module \\x27%s\\x27", name);
      ' ${names.join(" ")}`,
  },
  {
    source: /\.py$/,
    notFound: /No module named '?(\w+)(?![\w.])/g,
    anyImport: /(?:\bfrom|\bimport|\s-m) +(\w+)/g,
    plainImport: /^(?:from|import) +(\w+)/gm,
    manifest: PYTHON_MANIFEST,
    needsInstalling: false,
    interpreters: { python3: "python3", python: "python", pytest: "python3" },
    probe: (python, names) =>
      `${python} -c 'import importlib.util as u, sys; [print("No module named", n) for n in sys.argv[1:] if not u.find_spec(n)]' ${names.join(" ")}`,
  },
];

const TEST_FILE = /(^|\/)(tests?[/.]|__tests__\/|spec\/|test_|conftest\.py$)|[._](test|spec)\.\w+$/;

/** With any of these, a check may find modules where a plain interpreter does not, or do without them. */
const OWN_SEARCH = /NODE_PATH|module\.paths|moduleDirectories|moduleNameMapper|sys\.path|sys\.modules|importorskip/;

/**
 * Of the modules that `output` says were not found: those that the check itself imports and no subject can be meant to
 * provide, and those of which that cannot be told.
 */
export function missingModules(output: string, setting: CheckSetting): { lacking: string[]; doubtful: string[] } {
  const [lacking, doubtful]: [string[], string[]] = [[], []];
  for (const language of LANGUAGES) {
    const names = namesIn([output], language.notFound).filter((name) => !isGiven(name, setting));
    if (names.length === 0) continue;
    const imported = namesIn(textsOf(fixedFiles(setting), language, setting), language.anyImport);
    for (const name of names) {
      if (imported.includes(name) && isPackage(name, language, setting)) lacking.push(name);
      else if (language.needsInstalling || !isTold(name, setting) || declares("required", name, language, setting))
        doubtful.push(name);
    }
  }
  return { lacking, doubtful };
}

/**
 * A command that looks for the packages that a check's files import, or null if there are none to be sure of. With no
 * work, the check may stop at the import of the subject's own file, before it comes to these. `programs` are those
 * that its command calls.
 */
export function moduleProbe(setting: CheckSetting, programs: string[]): string | null {
  const { check, streamBlob } = setting;
  const probes = LANGUAGES.flatMap((language) => {
    const [, interpreter] = Object.entries(language.interpreters).find(([name]) => programs.includes(name)) ?? [];
    const files = filesRun(check, language);
    if (!interpreter || files.length === 0) return [];
    if (textsOf(fixedFiles(setting), language, setting).some((text) => OWN_SEARCH.test(text))) return [];
    const names = namesIn([...textsIn(files, streamBlob)], language.plainImport).filter(
      (name) => !programs.includes(name) && !isGiven(name, setting) && isPackage(name, language, setting),
    );
    const folders = [...new Set(files.map(({ path }) => posix.dirname(path)))].filter((path) => !path.includes("'"));
    return names.length > 0 ? language.probe(interpreter, names, folders) : [];
  });
  return probes.length > 0 ? probes.join("\n") : null;
}

/** A check that failed on what a subject left. */
export interface FailedCheck {
  check: Check;
  output: string;
  left: Left;
  /** Every arm on the run's task, so that all are graded by one rule. */
  arms: Arm[];
  streamBlob: StreamBlob;
}

/** The packages that the output misses through no fault of the subject's. */
export function absentPackages({ check, output, left, arms, streamBlob }: FailedCheck): string[] {
  if (missingPrograms(output).length === 0 && LANGUAGES.every(({ notFound }) => output.search(notFound) < 0)) return [];
  const subjects = arms.map(({ subject }) => ({ ...subject, workspace: left.given }));
  const setting = { check, subjects, streamBlob };
  const given = new Map(left.given.map((file) => [file.path, contentOf(file)]));
  const isAsGiven = (file: FileEntry): boolean => given.get(file.path) === contentOf(file);
  const isTaken = withinAny(check.take ?? ["."]);
  const changed = left.files.filter((file) => isTaken(file.path) && !isAsGiven(file));
  const tests = left.files.filter((file) => TEST_FILE.test(file.path) && isAsGiven(file));
  // What was there, the subject has removed or misplaced.
  const { home, system } = left.givenOutside ?? {};
  const paths = [...left.files, ...(home ?? []), ...(system?.files ?? [])]
    .map(({ path }) => path)
    .concat(left.system?.removed ?? []);
  const wasThere = (name: string): boolean => isGiven(name, setting) || paths.some((path) => bears(path, name));

  return LANGUAGES.flatMap((language) => {
    const imports = (files: FileEntry[], name: string, pattern = language.anyImport): boolean =>
      namesIn(
        [
          ...textsIn(
            files.filter(({ path }) => language.source.test(path)),
            streamBlob,
          ),
        ],
        pattern,
      ).includes(name);
    const modules = namesIn([output], language.notFound).filter((name) => {
      if (wasThere(name)) return false;
      const fixed = fixedFiles(setting);
      // Where both import it, the check must be sure to need it, and the package itself must be what is missing.
      const isShared = imports(changed, name);
      if (isShared && output.includes(`'${name}/`)) return false;
      const pattern = isShared ? language.plainImport : language.anyImport;
      if (imports(fixed, name, pattern) || namesIn([check.run ?? ""], pattern).includes(name)) {
        return (
          isPackage(name, language, setting) ||
          (!mayInstall(setting) && isUnheardOf(name, arms, left, setting, language))
        );
      }
      // To mend any other given file, or a test whose package it is told of, may be the subject's mission.
      return imports(tests, name, pattern) && !isTold(name, setting) && isPackage(name, language, setting);
    });
    const programs = missingPrograms(output).filter(
      (name) =>
        declares("scripts", name, language, setting) &&
        !wasThere(name) &&
        !isTold(name, setting) &&
        isPackage(name, language, setting),
    );
    return [...modules, ...programs];
  });
}

function contentOf(file: FileEntry): string {
  return file.type === "file" ? file.sha256 : file.type;
}

/** Nothing that a subject could read has the name, so none was asked to make it. */
function isUnheardOf(name: string, arms: Arm[], left: Left, setting: CheckSetting, language: Language): boolean {
  if (declares("own", name, language, setting) || setting.check.take?.some((path) => bears(path, name))) return false;
  if (textsOf(fixedFiles(setting), language, setting).some((text) => OWN_SEARCH.test(text))) return false;
  const names = (text: string): boolean => plain(text).includes(plain(name));
  // What a partner's model, a tool or a recorded start says is not in the arm.
  if (
    arms.some(
      ({ subject, partners, start }) =>
        partners.length > 0 || start || subject.tools.some(({ ends }) => !ends) || subject.mcp.length > 0,
    )
  )
    return false;
  if (names(JSON.stringify(arms))) return false;
  const files = [...left.given, ...arms.flatMap(({ subject }) => subject.workspace)];
  for (const text of textsIn(files, setting.streamBlob)) if (names(text)) return false;
  return true;
}

/** Some subject has a network, and the check would find what it installed. */
function mayInstall({ check: { take }, subjects }: CheckSetting): boolean {
  const keepsInstalls = take === null || take.some((path) => /^(~|\.$)|node_modules|venv/.test(path));
  return keepsInstalls && subjects.some(({ network }) => network.mode !== "offline");
}

/** Whether the sandbox has to have it, as no subject can be meant to provide it. */
function isPackage(name: string, language: Language, setting: CheckSetting): boolean {
  const { take } = setting.check;
  if (mayInstall(setting) || take?.some((path) => bears(path, name))) return false;
  if ((language.needsInstalling && isBuiltin(name)) || declares("own", name, language, setting)) return false;
  if (take?.every((path) => language.source.test(path)) || declares("required", name, language, setting)) return true;
  if (!language.needsInstalling) return missingPrograms(`No module named ${name}`).length > 0;
  return (
    !isTold(name, setting) && !textsOf(fixedFiles(setting), language, setting).some((text) => OWN_SEARCH.test(text))
  );
}

/** A given file, folder or archive has its name, so it may only be in the wrong place. */
function isGiven(name: string, setting: CheckSetting): boolean {
  return allFiles(setting).some(({ path }) => bears(path, name));
}

function bears(path: string, name: string): boolean {
  return stemsOf(path).includes(plain(posix.basename(name)));
}

function isTold(name: string, { subjects }: CheckSetting): boolean {
  const texts = subjects.flatMap(({ mission, system, messages }) => [
    mission,
    system,
    ...messages.map(({ text }) => text),
  ]);
  const words = (text: string): string => ` ${text.toLowerCase().replace(/\W+/g, " ").trim()} `;
  return texts.some((text) => words(text ?? "").includes(words(name)));
}

function declares(kind: keyof Manifest, name: string, { manifest }: Language, setting: CheckSetting): boolean {
  return allFiles(setting).some((file) => {
    if (file.type !== "file" || !manifest.test(file.path)) return false;
    const text = Buffer.concat([...setting.streamBlob(file.sha256)]).toString();
    return readManifest(file.path, text)[kind].map(plain).includes(plain(name));
  });
}

/** The check's own source files that its command names or, if it names none, that a test runner would find. */
function filesRun({ run, files }: Check, { source }: Language): FileEntry[] {
  const words = (run ?? "").split(/[\s;&|'":]+/).map((word) => word.replace(/^\.\/|\/$/g, ""));
  const sources = files.filter(({ path }) => source.test(path));
  const named = sources.filter(({ path }) => words.includes(path));
  if (named.length > 0) return named;
  // Any further word may choose among the tests.
  const rest = words.slice(1).filter((word) => !/^(-[mqvx]|--test|pytest|unittest|discover|)$/.test(word));
  const isChosen = withinAny(rest.length > 0 ? rest : ["."]);
  const isRunner = words.some((word) => ["pytest", "unittest", "--test"].includes(word));
  return sources.filter(
    ({ path }) => isRunner && isChosen(path) && /(^|\/)test_[^/]*\.py$|\.test\.[cm]?js$/.test(path),
  );
}

function allFiles({ check, subjects: [subject] }: CheckSetting): FileEntry[] {
  return [...check.files, ...(subject?.workspace ?? [])];
}

/** Those that no subject can change for the check. */
function fixedFiles({ check, subjects: [subject] }: CheckSetting): FileEntry[] {
  const isTaken = withinAny(check.take ?? ["."]);
  return [...check.files, ...(subject?.workspace ?? []).filter(({ path }) => !isTaken(path))];
}

/** With the check's command. */
function textsOf(files: FileEntry[], { source }: Language, { check, streamBlob }: CheckSetting): string[] {
  return [...checkScripts({ ...check, files: files.filter(({ path }) => source.test(path)) }, streamBlob)];
}

function namesIn(texts: string[], pattern: RegExp): string[] {
  return [...new Set(texts.flatMap((text) => [...text.matchAll(pattern)].flatMap(([, name]) => name ?? [])))];
}

/** Each name in a path, without its extension and version. */
function stemsOf(path: string): string[] {
  return path.split("/").map((name) => plain(name.replace(/-\d.*|\.\w+$/, "")));
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[-.]/g, "_");
}
