/** Relative paths together with every folder above them: `a/b/c` gives `a/b/c`, `a/b` and `a`. */
export function withAncestors(paths: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (const path of paths) {
    for (let end = path.length; end > 0 && !all.has(path.slice(0, end)); end = path.lastIndexOf("/", end - 1)) {
      all.add(path.slice(0, end));
    }
  }
  return all;
}

/** Returns a test that asks `test` about each path once, and keeps the answers in `answers`. */
export function remembering(
  test: (path: string) => boolean,
  answers = new Map<string, boolean>(),
): (path: string) => boolean {
  return (path) => {
    if (!answers.has(path)) answers.set(path, test(path));
    return answers.get(path) === true;
  };
}
