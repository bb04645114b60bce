// Decides which files on the user's disk Git ignores.
import { lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { folderOf, type IsIgnored, ignoredBy } from "../base/git/ignored.ts";
import { withAncestors } from "../base/paths.ts";
import { isWorkTree } from "./git.ts";
import { type IgnoreSettings, readIgnoreSettings, readTrackedPaths } from "./git-settings.ts";

/** One instance serves all the folders of an experiment, so that Git is asked about each repository once. */
export class GitIgnores {
  readonly #root: string;
  readonly #trees = new Map<string, Tree>();

  /** `root` is the real path of the experiment's folder. Outside a repository, .gitignore files count from there down. */
  constructor(root: string) {
    this.#root = root;
  }

  /** Returns a test for paths relative to `folder`, which is a real path. Nested repositories are not considered. */
  within(folder: string): IsIgnored {
    const workTree = enclosingWorkTree(folder);
    const top = workTree ?? this.#root;
    const tree = this.#trees.get(top) ?? new Tree(top, workTree !== null);
    this.#trees.set(top, tree);
    return tree.within(folder === top ? "" : `${relative(top, folder).replaceAll(sep, "/")}/`);
  }
}

function enclosingWorkTree(folder: string): string | null {
  if (isWorkTree(folder)) return folder;
  return dirname(folder) === folder ? null : enclosingWorkTree(dirname(folder));
}

/** A work tree or a plain folder. Paths are relative to its top, and the path of a folder ends with a slash. */
class Tree {
  readonly #top: string;
  readonly #isRepository: boolean;
  readonly #settings: IgnoreSettings;
  readonly #matches: IsIgnored;
  readonly #singlePatterns = new Map<string, IsIgnored>();
  readonly #exemptMatchers = new Map<string, IsIgnored>();
  #tracked: Set<string> | undefined;

  constructor(top: string, isRepository: boolean) {
    this.#top = top;
    this.#isRepository = isRepository;
    this.#settings = isRepository ? readIgnoreSettings(top) : { excludeFiles: [], ignoreCase: false };
    this.#matches = ignoredBy((folder) => this.#patternsIn(folder), this.#settings.ignoreCase);
  }

  within(inputFolder: string): IsIgnored {
    const matches =
      inputFolder !== "" && this.#matches(inputFolder) && !this.#isTracked(inputFolder)
        ? this.#matcherExempting(inputFolder)
        : this.#matches;
    return (path) => matches(inputFolder + path) && !this.#isTracked(inputFolder + path);
  }

  /** The user named this folder although Git ignores it. The patterns that hide it are dropped, and the others apply. */
  #matcherExempting(inputFolder: string): IsIgnored {
    if (inputFolder === "") return this.#matches;
    let matches = this.#exemptMatchers.get(inputFolder);
    if (!matches) {
      // Thousands of tasks in one ignored folder share the rules of that folder.
      const outer = this.#matcherExempting(folderOf(inputFolder));
      matches = outer(inputFolder) ? this.#withoutPatternsHiding(inputFolder) : outer;
      this.#exemptMatchers.set(inputFolder, matches);
    }
    return matches;
  }

  #withoutPatternsHiding(inputFolder: string): IsIgnored {
    return ignoredBy((folder) => {
      const patterns = this.#patternsIn(folder);
      if (folder === inputFolder || !inputFolder.startsWith(folder)) return patterns;
      const hidesInputFolder = (pattern: string): boolean =>
        this.#singlePattern(pattern)(inputFolder.slice(folder.length));
      return patterns
        .split(/\r?\n/)
        .filter((pattern) => !hidesInputFolder(pattern))
        .join("\n");
    }, this.#settings.ignoreCase);
  }

  #singlePattern(pattern: string): IsIgnored {
    const matches =
      this.#singlePatterns.get(pattern) ??
      ignoredBy((folder) => (folder === "" ? pattern : ""), this.#settings.ignoreCase);
    this.#singlePatterns.set(pattern, matches);
    return matches;
  }

  /** A folder counts as tracked if it holds a tracked file. */
  #isTracked(path: string): boolean {
    const normalizeCase = (one: string): string => (this.#settings.ignoreCase ? one.toLowerCase() : one);
    this.#tracked ??= withAncestors(this.#isRepository ? readTrackedPaths(this.#top).map(normalizeCase) : []);
    return this.#tracked.has(normalizeCase(path.replace(/\/$/, "")));
  }

  /** The exclude files act like the first lines of the top .gitignore. Git follows a link only for the exclude files. */
  #patternsIn(folder: string): string {
    const isFile = (file: string, stat: typeof statSync): boolean => {
      return stat(file, { throwIfNoEntry: false })?.isFile() === true;
    };
    const files = [
      ...(folder === "" ? this.#settings.excludeFiles.filter((file) => isFile(file, statSync)) : []),
      ...[join(this.#top, folder, ".gitignore")].filter((file) => isFile(file, lstatSync)),
    ];
    return files.map((file) => new TextDecoder().decode(readFileSync(file))).join("\n");
  }
}
