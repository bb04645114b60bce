import ignore from "ignore";

/** Returns a case-sensitive test of whether `.gitignore` patterns match a relative path. */
export function matchIgnorePatterns(patterns: string[]): (path: string) => boolean {
  const list = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (path) => path !== "" && list.ignores(path);
}
