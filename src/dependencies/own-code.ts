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
}

const NPM_PACKAGE = /^((?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+)\/package\.json$/;
const PYTHON_PACKAGE = /(?<!_vendor\/[^/]*)(?<=^|\/)([\w.]+)-[^/]+\.(?:dist|egg)-info$/;

export function listCopies(installed: Installed): Copy[] {
  return PARTS.flatMap((part) => {
    const origins = new Map(
      installed[part].filter(({ path }) => path.endsWith("-info/direct_url.json")).map((one) => [one.path, one]),
    );
    return installed[part].flatMap((entry): Copy | [] => {
      const folder = NPM_PACKAGE.exec(entry.path)?.[1];
      if (folder) {
        const { name, version } = parseEntry(entry, installed.streamBlob, JSON.parse);
        return { registry: "npm", name, version: String(version), part, path: folder };
      }
      const name = PYTHON_PACKAGE.exec(entry.path)?.[1];
      if (name === undefined) return [];
      const { url, dir_info } = parseEntry(
        origins.get(`${entry.path}/direct_url.json`),
        installed.streamBlob,
        JSON.parse,
      );
      const source = dir_info && /^file:\/\/\/workspace(?:\/(.*)|$)/.exec(url);
      // An editable install holds no code. One from Git is a checkout of its own.
      if (source && dir_info.editable === true) return [];
      const found = { name: normalizePythonName(name), version: undefined, part, path: entry.path };
      return { registry: "python", ...found, source: source ? source[1] || "." : undefined };
    });
  });
}

/** An earlier major version cannot hold the solution, and the project's own tools may need it. */
function isCopyOf(copy: Copy, own: OwnPackage): boolean {
  const isEarlier = Number.parseInt(copy.version ?? "", 10) < Number.parseInt(own.version ?? "", 10);
  return copy.registry === own.registry && copy.name === own.name && !isEarlier;
}

/** Replaces each npm copy of an own package by a link to the workspace, as `npm link` does. */
export function linkOwnPackages(installed: Installed, own: OwnPackage[], onLink: (copy: Copy) => void): Contents {
  const copies = listCopies(installed).filter(({ registry }) => registry === "npm");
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
        : `Put ${posix.join(folder, "package.json")} into \`install.files\`, so that PInspect can link the package, or delete the copy in the last command`;
    const place = `${copy.part === "home" ? "~/" : ""}${copy.path}`;
    return `its install made a copy of the project's own package ${copy.name} (${place}). Tests could import that copy in place of the workspace's code, and a published release may hold the solution. ${remedy}.`;
  }
  return null;
}
