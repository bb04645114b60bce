// Makes sure that a project's own code is the workspace's. An installed copy would hide the subject's edits from the
// tests, and a published release may hold the solution.
import { posix } from "node:path";
import { type FileEntry, type StreamBlob, withinAny } from "../base/files.ts";
import { overlayListings } from "../base/listings.ts";
import { WORKSPACE } from "../sandbox/types.ts";
import { normalizePythonName, type OwnPackage, parseEntry } from "./manifests.ts";
import { type Contents, PARTS } from "./store.ts";

type Installed = Contents & { streamBlob: StreamBlob };

/** A package whose code is in a layer. */
export interface Copy extends Pick<OwnPackage, "registry" | "name" | "version"> {
  part: (typeof PARTS)[number];
  path: string;
  /** The folder of the workspace that the package was built from, if its metadata names one. */
  source?: string | undefined;
  /** It is an archive in Yarn's cache, and its name has a hyphen in place of the slash. */
  isArchive?: true;
}

const NPM_PACKAGE = /^((?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+)\/package\.json$/;
const YARN_ARCHIVE = /(?:^|\/)\.yarn\/(?:berry\/)?cache\/([^/]+)-npm-(\d[^/]*)\.zip$/;
const PYTHON_PACKAGE = /(?<!_vendor\/[^/]*)(?<=^|\/)([\w.]+)-[^/]+\.(?:dist|egg)-info$/;

export function listCopies(installed: Installed): Copy[] {
  return PARTS.flatMap((part) => {
    const byPath = new Map(installed[part].map((entry) => [entry.path, entry]));
    return installed[part].flatMap((entry): Copy | [] => {
      const folder = NPM_PACKAGE.exec(entry.path)?.[1];
      if (folder) {
        const { name, version } = parseEntry(entry, installed.streamBlob, JSON.parse);
        return { registry: "npm", name, version: String(version), part, path: folder };
      }
      const [, slug, version] = YARN_ARCHIVE.exec(entry.path) ?? [];
      if (slug) return { registry: "npm", name: slug, version, part, path: entry.path, isArchive: true };
      const name = PYTHON_PACKAGE.exec(entry.path)?.[1];
      if (name === undefined) return [];
      const { url, dir_info } = parseEntry(
        byPath.get(`${entry.path}/direct_url.json`),
        installed.streamBlob,
        JSON.parse,
      );
      const match = dir_info && /^file:\/\/\/workspace(?:\/(.+)|$)/.exec(url);
      // A source folder that the install itself made, such as a clone, is not the workspace's code.
      const isMade = match?.[1] && ["pyproject.toml", "setup.py"].some((file) => byPath.has(`${match[1]}/${file}`));
      const source = match && !isMade ? (match[1] ?? ".") : undefined;
      if (source && dir_info.editable === true) return [];
      return {
        registry: "python",
        name: normalizePythonName(name),
        version: undefined,
        part,
        path: entry.path,
        source,
      };
    });
  });
}

/** An earlier major version cannot hold the solution, and the project's own tools may need it. */
function isCopyOf(copy: Copy, own: OwnPackage): boolean {
  const isEarlier = Number.parseInt(copy.version ?? "", 10) < Number.parseInt(own.version ?? "", 10);
  return (
    copy.registry === own.registry &&
    copy.name === (copy.isArchive ? own.name.replace("/", "-") : own.name) &&
    !isEarlier
  );
}

/** Replaces each npm copy of an own package by a link to the workspace, as `npm link` does. */
export function linkOwnPackages(installed: Installed, own: OwnPackage[], onLink: (copy: Copy) => void): Contents {
  const copies = listCopies(installed).filter(({ registry, isArchive }) => registry === "npm" && !isArchive);
  const linked = (part: Copy["part"]): FileEntry[] => {
    const links = copies.flatMap((copy): FileEntry | [] => {
      const [original, ...others] = own.filter((one) => copy.part === part && isCopyOf(copy, one));
      if (!original || others.length > 0) return [];
      onLink(copy);
      const [from, to] = [posix.dirname(posix.join(WORKSPACE, copy.path)), posix.join(WORKSPACE, original.folder)];
      return { type: "link", path: copy.path, target: part === "home" ? to : posix.relative(from, to) };
    });
    const isLinked = withinAny(links.map(({ path }) => path));
    return overlayListings(
      installed[part],
      links.filter(({ path }) => !isLinked(posix.dirname(path))),
    );
  };
  return { workspace: linked("workspace"), home: linked("home") };
}

/** Returns the cause and the remedy if one of `copies` is the workspace's own code. */
export function findOwnCopy(copies: Copy[], own: OwnPackage[]): string | null {
  for (const copy of copies) {
    const folder = own.find((one) => isCopyOf(copy, one))?.folder ?? copy.source;
    if (folder === undefined) continue;
    const remedy =
      copy.registry === "python"
        ? `End \`install\` with \`pip install -e ${folder === "." ? "." : `./${folder}`}\`, or with \`pip uninstall -y ${copy.name}\``
        : copy.isArchive
          ? "Delete the archive in the last command, or make Yarn resolve the package to `workspace:`"
          : `Put ${posix.join(folder, "package.json")} into \`install.files\`, so that PInspect can link the package, or delete the copy in the last command`;
    const place = `${copy.part === "home" ? "~/" : ""}${copy.path}`;
    return `its install made a copy of the project's own package ${copy.name} (${place}). Tests could import that copy in place of the workspace's code, and a published release may hold the solution. ${remedy}.`;
  }
  return null;
}
