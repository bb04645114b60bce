// Finds the files that an agent program loads automatically from the workspace.
import { posix } from "node:path";
import { projectPathsOf } from "../agents/agents.ts";
import { followLinks, readFileText, withHome } from "../base/file-text.ts";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { AgentName, type AgentSettings } from "../format/participant.ts";
import type { ProjectFile, Scaffold } from "../format/scaffold.ts";
import { ProjectTexts } from "../referee/project-texts.ts";
import { CaptureError } from "./scaffold.ts";

interface AgentWorkspace {
  agent: AgentSettings;
  workspace: FileEntry[];
  home?: FileEntry[] | undefined;
}

/** If a program reads one of these files, its first request contains the text. */
const READ_AT_START = /^(\.claude\/)?(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md$/;

/** What a program reads as text from a plug-in's folder. */
const PLUGIN_TEXTS = /^(GEMINI\.md|skills\/.+\/SKILL\.md|(agents|commands)\/.+\.(md|toml))$/;

/** Whether any agent program reads this path as instructions or settings. */
export function isProjectPath(path: string): boolean {
  return AgentName.options.some((name) => isReadBy(name, path));
}

function isReadBy(name: AgentName, path: string): boolean {
  const paths = projectPathsOf(name);
  return paths !== null && (paths.texts.test(path) || paths.settings.test(path));
}

/** Hooks and MCP servers are the user's own programs, so their output may differ from run to run. */
export function runsProjectCode({ agent, workspace, home }: AgentWorkspace): boolean {
  if (!agent.projectFiles) return false;
  return home !== undefined || workspace.some(({ path }) => projectPathsOf(agent.name)?.settings.test(path));
}

/** A skill or a plug-in in the program's own folder can bring hooks too. */
export function mayHaveHooks(given: AgentWorkspace): boolean {
  const folder = given.agent.projectFiles && projectPathsOf(given.agent.name)?.folder;
  return runsProjectCode(given) || given.workspace.some(({ path }) => path.split("/", 1)[0] === folder);
}

export function assertCanIgnore({ agent, workspace }: AgentWorkspace): void {
  if (agent.projectFiles || !projectPathsOf(agent.name)?.always) return;
  const read = workspace.find(({ path }) => isReadBy(agent.name, path));
  if (!read) return;
  const remedy = "Remove the file from this arm's workspace, or remove `project_files: false`.";
  throw new CaptureError("input", `the agent cannot be prevented from reading ${read.path}. ${remedy}`);
}

/**
 * Lists the files that the program looks for, the files that its first request names, and everything they import.
 * `plugins` are the folders of the loaded plug-ins, each with a final slash.
 */
export function findProjectFiles(
  { agent, workspace, home }: AgentWorkspace,
  { opening, plugins = [] }: { opening: { text: string }[]; plugins?: string[] },
  blob: StreamBlob,
): ProjectFile[] {
  const paths = projectPathsOf(agent.name);
  if (!agent.projectFiles || !paths) return [];
  const entries = new Map(withHome(workspace, home).map((entry) => [entry.path, entry]));
  // A project's settings can add files of any name. The program sends each one under a heading with its path.
  const headings = opening.flatMap(({ text }) => [...text.matchAll(/^(?:Instructions|--- Context) from: (\S+)/gm)]);
  const isNamed = (path: string): boolean =>
    headings.some(([, name]) => `/${name}`.endsWith(`/${path.replace(/^~\//, "")}`));
  const isInPlugin = (path: string): boolean =>
    plugins.some((folder) => path.startsWith(folder) && PLUGIN_TEXTS.test(path.slice(folder.length)));
  // A skills folder is often a link to the skills folder of another program.
  const isRead = (path: string): boolean =>
    path.startsWith("~/") ? paths.personal.test(path.slice(2)) : paths.texts.test(path) || path.endsWith("/SKILL.md");
  const isWanted = (path: string): boolean => isRead(path) || isInPlugin(path) || isNamed(path);
  const wanted = new Set([...entries.keys()].filter(isWanted));
  const files: ProjectFile[] = [];
  for (const path of wanted) {
    const text = readFileText(path, entries, blob);
    if (text === null) continue;
    files.push({ path, text });
    for (const imported of listImports(path, text)) wanted.add(imported);
  }
  return files;
}

/** The paths that an instruction file imports with `@path`, as Claude Code and Gemini CLI allow. */
export function listImports(path: string, text: string): string[] {
  return [...text.matchAll(/(?<!\S)@([^\s`]*[\w-])/g)].map(([, name = ""]) =>
    name.startsWith("~/") ? name : posix.join(posix.dirname(path), name),
  );
}

/** Returns the paths that the agent does not load automatically, either directly or through a link. */
export function findUnreadPaths(paths: string[], { agent, workspace }: AgentWorkspace, scaffold: Scaffold): string[] {
  if (!agent.projectFiles || paths.length === 0) return paths;
  const entries = new Map(workspace.map((entry) => [entry.path, entry]));
  const isRead = (file: ProjectFile): boolean => {
    if (!READ_AT_START.test(file.path) || !/\p{L}/u.test(file.text.replace(/(?<!\S)@\S+/g, ""))) return true;
    // One file may replace another, as AGENTS.override.md does.
    const texts = new ProjectTexts([file]);
    return scaffold.opening.some(({ text }) => texts.spansIn(text).length > 0);
  };
  const read = new Set(scaffold.projectFiles.filter(isRead).map(({ path }) => followLinks(path, entries)));
  const settings = projectPathsOf(agent.name)?.settings;
  return paths.filter((path) => !settings?.test(path) && !read.has(followLinks(path, entries)));
}
