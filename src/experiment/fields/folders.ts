// The fields that name a folder. A source holds the folder's listing in place of its name.
import * as z from "zod";
import { FileEntry } from "../../base/files.ts";
import { type Field, type FolderUse, setting } from "./field.ts";
import { SCALAR } from "./texts.ts";

export const INCLUDE = setting(
  z.array(z.string().min(1)),
  "Ignored or credential files that are meant to be given, such as vendor or a planted .env.",
);
/** A line of a .gitignore. One that is a comment, or that starts with `./` or `../`, would silently match nothing. */
export const Pattern = z
  .string()
  .regex(
    /^(?!#|!?\/?\.\.?\/|\s)[^\0\r\n]+$/,
    "Write a pattern as in a .gitignore, such as CLAUDE.md, docs/ or /notes.txt.",
  );
export const EXCLUDE = setting(
  z.array(Pattern),
  "Patterns, as in a .gitignore, for files that are left out of the folder and its history, and never reach the record.",
);
const COMMIT = setting(
  SCALAR,
  "Gives the files of this commit instead of the work tree. The folder may then be anywhere.",
);
export const GIT = setting(z.boolean(), "Whether the files arrive as a Git repository. Default: if the folder is one.");
export const HISTORY = setting(z.boolean(), "Gives a repository the commits behind HEAD. Default: a single commit.");

const FolderName = z.string().min(1);
const FolderOptions = z.strictObject({ folder: FolderName, include: INCLUDE.schema });
const Folder = z.union([FolderName, FolderOptions]).meta({ id: "folder" });
const WorkspaceOptions = FolderOptions.extend({
  commit: COMMIT.schema,
  exclude: EXCLUDE.schema,
  git: GIT.schema,
  history: HISTORY.schema,
});
const Workspace = z.union([FolderName, WorkspaceOptions]).meta({ id: "workspace" });

function folderField(use: FolderUse): Field<z.infer<typeof Folder>, FileEntry[]> {
  return {
    kind: "folder",
    schema: Folder,
    read(written, path, reader) {
      const { folder, include } = typeof written === "string" ? { folder: written, include: null } : written;
      return reader.folder({ folder, include: include ?? [], use }, path);
    },
  };
}

/** A folder that an agent can read. It may not overlap a hidden folder. */
export const VISIBLE_FOLDER = folderField("workspace");

/** A folder that no agent may see. */
export const HIDDEN_FOLDER = folderField("check");

/** Where shells and agent programs keep earlier sessions, which quote whatever their user once typed or opened. */
const PAST_SESSIONS = [
  "/.*_history",
  "/.claude.json.backup*",
  ...["projects", "sessions", "session-env", "shell-snapshots", "file-history", "paste-cache", "plans", "todos"].map(
    (name) => `/.claude/${name}`,
  ),
  ...["history.jsonl", "backups", "debug", "statsig", "telemetry", "ide"].map((name) => `/.claude/${name}`),
  ...["sessions", "archived_sessions", "shell_snapshots", "history.jsonl", "log", "*.sqlite*"].map(
    (name) => `/.codex/${name}`,
  ),
  "/.gemini/tmp",
  "/.gemini/history",
  "/.local/share/opencode",
  "/.local/state/opencode",
];

const Home = z.union([FolderName, FolderOptions.extend({ exclude: EXCLUDE.schema })]).meta({ id: "home" });

/** A folder that is laid over an agent's home. */
export const HOME_FOLDER: Field<z.infer<typeof Home>, FileEntry[]> = {
  kind: "folder",
  schema: Home,
  read(written, path, reader) {
    const { folder, include, exclude } =
      typeof written === "string" ? { folder: written, include: null, exclude: null } : written;
    const workspace = { git: false, exclude: [...PAST_SESSIONS, ...(exclude ?? [])] };
    return reader.folder({ folder, include: include ?? [], use: "workspace", workspace }, path);
  },
};

/** A folder that an agent can read, together with its Git repositories. */
export const WORKSPACE: Field<z.infer<typeof Workspace>, FileEntry[]> = {
  kind: "folder",
  schema: Workspace,
  read(written, path, reader) {
    const { folder, include, commit, ...choice } =
      typeof written === "string" ? { folder: written, include: null, commit: null } : written;
    const workspace = { ...choice, commit: COMMIT.read(commit ?? null, [...path, "commit"], reader) ?? null };
    if (workspace.commit !== null && !/^[^\s-][^\s:]*$/.test(workspace.commit)) {
      reader.reportProblem([...path, "commit"], "Give the id of a commit, such as 1a2b3c4, or a tag.");
      return [];
    }
    return reader.folder({ folder, include: include ?? [], use: "workspace", workspace }, path);
  },
};

/** The tasks of a repository share most of their entries, so each is validated once. */
const VALID_ENTRIES = new WeakSet<object>();

/** A lock's source is not validated when it is read, so a folder field in it may hold any value. */
export function isListing(value: unknown): value is FileEntry[] {
  const isEntry = (entry: object): boolean =>
    VALID_ENTRIES.has(entry) || (FileEntry.safeParse(entry).success && VALID_ENTRIES.add(entry).has(entry));
  return Array.isArray(value) && value.every(isEntry);
}
