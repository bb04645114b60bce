import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PInspectError, refuse } from "../base/errors.ts";
import { packagePath } from "../base/package.ts";
import { withWriteErrors } from "../base/write.ts";
import { EXPERIMENT_FILE } from "../experiment/read.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import type { MineOptions } from "../mining/mine.ts";
import { type Example, examples, listExampleFiles } from "./examples.ts";
import type { MinedSummary } from "./from-git.ts";

export interface InitOptions extends MineOptions {
  /** The example study to start from. Default: `starter`. */
  example?: string;
  /** A Git repository on this machine. Its past commits become the study's tasks. */
  fromGit?: string;
}

export interface InitResult extends Partial<MinedSummary> {
  format: number;
  /** The experiment file. If the example has several, this is the first. */
  file: string;
  written: string[];
}

const FOR_GIT_ONLY = ["test", "install", "count", "since", "exclude", "agent", "engine", "image"] as const;

/** Copies an example study with all its files, or writes one from a repository. It never overwrites a file. */
export async function init(folder = ".", options: InitOptions = {}): Promise<InitResult> {
  const { example, fromGit } = options;
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    refuse(`${folder} is a file. Choose a folder, for example: pinspect init my-study`);
  }
  if (fromGit !== undefined && example !== undefined) refuse("Give either --example or --from-git.");
  const unused = fromGit === undefined && FOR_GIT_ONLY.find((name) => options[name] !== undefined);
  if (unused) refuse(`--${unused} has no effect without --from-git.`);
  const made =
    fromGit === undefined
      ? copyExample(folder, example ?? "starter")
      : await (await import("./from-git.ts")).writeMinedStudy(folder, fromGit, options);
  const extras = Object.entries({
    "experiment.schema.json": readFileSync(packagePath("dist/experiment.schema.json")),
    ".gitignore": ".env\n",
    ".gitattributes":
      "# Missions, locks and records are hashed byte for byte: git must not change line endings.\n* -text\n",
  }).filter(([name]) => !existsSync(join(folder, name)));
  withWriteErrors(folder, () => {
    for (const [name, content] of extras) writeFileSync(join(folder, name), content, { flag: "wx" });
  });
  const written = [...made.written, ...extras.map(([name]) => name)].map((path) => join(folder, path));
  return { format: RESULT_FORMAT, ...made, file: join(folder, made.file), written };
}

/** The returned paths are relative to `folder`. */
function copyExample(folder: string, example: string): Pick<InitResult, "file" | "written"> {
  const { experiments } = findExample(example);
  const files = listExampleFiles(example);
  const written = files.map(({ path }) => path);
  // The files of an existing folder would be mixed into the study's inputs.
  const taken = written.map((path) => join(folder, path.split(/[\\/]/)[0] ?? path)).find(existsSync);
  if (taken !== undefined)
    refuse(`${taken} already exists. Choose another folder, for example: pinspect init my-study`);
  withWriteErrors(folder, () => {
    for (const { path, source } of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      copyFileSync(source, join(folder, path), constants.COPYFILE_EXCL);
    }
  });
  return { file: experiments[0] ?? EXPERIMENT_FILE, written };
}

export function listExamples(): { format: number; examples: Example[] } {
  return { format: RESULT_FORMAT, examples: examples() };
}

function findExample(name: string): Example {
  const all = examples();
  const example = all.find((one) => one.name === name);
  if (example) return example;
  throw new PInspectError("input", [`There is no example "${name}".`, ...exampleLines(all)].join("\n"));
}

export function exampleLines(all: Example[]): string[] {
  const width = Math.max(...all.map(({ name }) => name.length));
  return [
    'Start from one of these with "pinspect init DIR --example NAME":',
    ...all.map(({ name, question }) => `  ${name.padEnd(width)}  ${question}`),
  ];
}
