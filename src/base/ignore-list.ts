import ignore from "ignore";

/** Tells whether a list of patterns, as in a `.gitignore`, covers a relative path. Case matters. */
export function ignoredBy(patterns: string[]): (path: string) => boolean {
  const list = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (path) => path !== "" && list.ignores(path);
}
