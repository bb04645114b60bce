import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PInspectError } from "../base/errors.ts";
import { packagePath } from "../base/package.ts";
import { withWriteErrors } from "../base/write.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { type Example, examples, listExampleFiles, MAIN_FILE } from "./examples.ts";

export interface InitOptions {
  /** The example study to start from. Default: `starter`. */
  example?: string;
}

export interface InitResult {
  format: number;
  /** The experiment file. If the example has several, this is the first. */
  file: string;
  written: string[];
}

/** Copies an example study with all its files. It never overwrites a file. */
export async function init(folder = ".", { example = "starter" }: InitOptions = {}): Promise<InitResult> {
  const { experiments } = findExample(example);
  const files = listExampleFiles(example);
  const needed = files.map(({ path }) => path);
  const extras = Object.entries({
    "experiment.schema.json": readFileSync(packagePath("dist/experiment.schema.json")),
    ".gitignore": ".env\n",
    ".gitattributes":
      "# Missions, locks and records are hashed byte for byte: git must not change line endings.\n* -text\n",
  }).filter(([name]) => !needed.includes(name) && !existsSync(join(folder, name)));
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    throw new PInspectError("input", `${folder} is a file. Choose a folder, for example: pinspect init my-study`);
  }
  // The files of an existing folder would be mixed into the study's inputs.
  const taken = needed.map((path) => join(folder, path.split(/[\\/]/)[0] ?? path)).find(existsSync);
  if (taken !== undefined) {
    throw new PInspectError(
      "input",
      `${taken} already exists. Choose another folder, for example: pinspect init my-study`,
    );
  }
  withWriteErrors(folder, () => {
    for (const { path, source } of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      copyFileSync(source, join(folder, path), constants.COPYFILE_EXCL);
    }
    for (const [name, content] of extras) writeFileSync(join(folder, name), content, { flag: "wx" });
  });
  const written = [...needed, ...extras.map(([name]) => name)].map((path) => join(folder, path));
  return { format: RESULT_FORMAT, file: join(folder, experiments[0] ?? MAIN_FILE), written };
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
