// What an agent program reads by itself from the given workspace.
import { posix } from "node:path";
import { projectPathsOf } from "../agents/agents.ts";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { MIB } from "../base/units.ts";
import { AgentName, type AgentSettings } from "../format/participant.ts";
import type { ProjectFile, Scaffold } from "../format/scaffold.ts";
import { ProjectTexts } from "../referee/project-texts.ts";
import { CaptureError } from "./scaffold.ts";

interface Given {
  agent: AgentSettings;
  workspace: FileEntry[];
}

/** No program passes a larger file on. */
const MOST_BYTES = 4 * MIB;
const MOST_LINKS = 8;
/** A program that reads such a file at all has it in its first request. */
const READ_AT_START = /^(\.claude\/)?(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md$/;

/** Whether any of the programs takes this path for instructions or settings. */
export function isProjectPath(path: string): boolean {
  return AgentName.options.some((name) => reads(name, path));
}

function reads(name: AgentName, path: string): boolean {
  const paths = projectPathsOf(name);
  return paths !== null && (paths.texts.test(path) || paths.settings.test(path));
}

/** Hooks and MCP servers are the user's programs, which may say something else each time. */
export function runsProjectCode({ agent, workspace }: Given): boolean {
  return agent.projectFiles && workspace.some(({ path }) => projectPathsOf(agent.name)?.settings.test(path));
}

export function assertCanIgnore({ agent, workspace }: Given): void {
  if (agent.projectFiles || !projectPathsOf(agent.name)?.always) return;
  const read = workspace.find(({ path }) => reads(agent.name, path));
  if (!read) return;
  const remedy = "Remove the file from this arm's workspace, or remove `project_files: false`.";
  throw new CaptureError("input", `the agent cannot be prevented from reading ${read.path}. ${remedy}`);
}

/** The files that the program looks for, those that its first request names, and all that these import. */
export function projectFilesOf({ agent, workspace }: Given, { opening }: Scaffold, blob: StreamBlob): ProjectFile[] {
  const paths = projectPathsOf(agent.name);
  if (!agent.projectFiles || !paths) return [];
  const entries = new Map(workspace.map((entry) => [entry.path, entry]));
  // A project's settings can add files of any name, which the program then heads with their paths.
  const headings = opening.flatMap(({ text }) => [...text.matchAll(/^(?:Instructions|--- Context) from: (\S+)/gm)]);
  const isNamed = (path: string): boolean => headings.some(([, name]) => `/${name}`.endsWith(`/${path}`));
  // A folder of skills is often a link to another program's.
  const isWanted = (path: string): boolean => paths.texts.test(path) || path.endsWith("/SKILL.md") || isNamed(path);
  const wanted = new Set([...entries.keys()].filter(isWanted));
  const files: ProjectFile[] = [];
  for (const path of wanted) {
    const text = textAt(path, entries, blob);
    if (text === null) continue;
    files.push({ path, text });
    for (const [, name = ""] of text.matchAll(/(?<!\S)@([^\s`]*[\w-])/g)) {
      wanted.add(posix.join(posix.dirname(path), name));
    }
  }
  return files;
}

function followed(path: string, entries: Map<string, FileEntry>): FileEntry | undefined {
  let entry = entries.get(path);
  for (let links = 0; entry?.type === "link" && links < MOST_LINKS; links++) {
    entry = entries.get(posix.join(posix.dirname(entry.path), entry.target));
  }
  return entry;
}

function textAt(path: string, entries: Map<string, FileEntry>, blob: StreamBlob): string | null {
  const entry = followed(path, entries);
  if (entry?.type !== "file" || entry.size > MOST_BYTES) return null;
  return Buffer.concat([...blob(entry.sha256)]).toString();
}

/** Those of `paths` that the agent does not read by itself, under that name or through a link. */
export function unreadAmong(paths: string[], { agent, workspace }: Given, scaffold: Scaffold): string[] {
  if (!agent.projectFiles || paths.length === 0) return paths;
  const entries = new Map(workspace.map((entry) => [entry.path, entry]));
  const isRead = (file: ProjectFile): boolean => {
    if (!READ_AT_START.test(file.path) || !/\p{L}/u.test(file.text.replace(/(?<!\S)@\S+/g, ""))) return true;
    // One file may take another's place, as AGENTS.override.md does.
    const texts = new ProjectTexts([file]);
    return scaffold.opening.some(({ text }) => texts.spansIn(text).length > 0);
  };
  const read = new Set(scaffold.projectFiles.filter(isRead).map(({ path }) => followed(path, entries)));
  const settings = projectPathsOf(agent.name)?.settings;
  return paths.filter((path) => !settings?.test(path) && !read.has(followed(path, entries)));
}
