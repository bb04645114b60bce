import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { readExperiment } from "../../src/experiment/read.ts";

export const MODELS = `name: study
models:
  claude: { provider: anthropic, id: claude-sonnet-4-5 }
  gpt: { provider: openai, id: gpt-5.5 }
  gemini: { provider: google, id: gemini-3.8-flash }
`;

/** Seven lines. */
export const BASE = `${MODELS}model: claude\nmission: Help.\n`;

export function folderWith(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(tmpdir(), "étude 1-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function read(yaml: string | Buffer, files = {}) {
  return readExperiment(join(folderWith({ "e.yaml": yaml, ...files }), "e.yaml"));
}

export function plan(more: string) {
  return read(BASE + more).plan();
}
