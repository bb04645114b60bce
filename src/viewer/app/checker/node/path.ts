// The POSIX functions of `node:path` that reading a record needs.

export function normalize(path: string): string {
  const root = path.startsWith("/") ? "/" : "";
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "" || part === ".") continue;
    if (part !== "..") parts.push(part);
    else if (parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (root === "") parts.push(part);
  }
  if (parts.length === 0 && root === "/") return root;
  return root + (parts.join("/") || ".") + (path.endsWith("/") ? "/" : "");
}

export function join(...paths: string[]): string {
  return normalize(paths.filter((path) => path !== "").join("/"));
}

export function basename(path: string): string {
  return path.split("/").findLast((part) => part !== "") ?? "";
}

export function dirname(path: string): string {
  const slash = path.lastIndexOf(basename(path) || "/") - 1;
  if (slash <= 0 || basename(path) === "") return path.startsWith("/") ? "/" : ".";
  return slash === 1 && path.startsWith("/") ? "//" : path.slice(0, slash);
}

export function extname(path: string): string {
  const base = basename(path);
  const dot = base.lastIndexOf(".");
  return dot <= 0 || base === ".." ? "" : base.slice(dot);
}

function parse(path: string): { name: string } {
  const base = basename(path);
  return { name: base.slice(0, base.length - extname(path).length) };
}

export const posix = { normalize, join, basename, dirname, extname, parse };
