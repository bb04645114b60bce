// The fields that name a folder. A source holds the folder's listing in place of its name.
import * as z from "zod";
import { FileEntry } from "../../base/files.ts";
import { type Field, type FolderUse, setting } from "./field.ts";

export const INCLUDE = setting(
  z.array(z.string().min(1)),
  "Ignored or credential files that are meant to be given, such as vendor or a planted .env.",
);
export const GIT = setting(z.boolean(), "Whether the files arrive as a Git repository. Default: if the folder is one.");
export const HISTORY = setting(z.boolean(), "Gives a repository the commits behind HEAD. Default: a single commit.");

const FolderName = z.string().min(1);
const FolderOptions = z.strictObject({ folder: FolderName, include: INCLUDE.schema });
const Folder = z.union([FolderName, FolderOptions]).meta({ id: "folder" });
const Workspace = z
  .union([FolderName, FolderOptions.extend({ git: GIT.schema, history: HISTORY.schema })])
  .meta({ id: "workspace" });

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

/** A folder that an agent can read, together with its Git repositories. */
export const WORKSPACE: Field<z.infer<typeof Workspace>, FileEntry[]> = {
  kind: "folder",
  schema: Workspace,
  read(written, path, reader) {
    const { folder, include, ...git } = typeof written === "string" ? { folder: written, include: null } : written;
    return reader.folder({ folder, include: include ?? [], use: "workspace", git }, path);
  },
};

/** A lock's source is not validated when it is read, so a folder field in it may hold any value. */
export function isListing(value: unknown): value is FileEntry[] {
  return Array.isArray(value) && value.every((entry) => FileEntry.safeParse(entry).success);
}
