// Decides which files of an input folder are left out. Paths are relative to that folder.
import { matcherOf } from "../format/removal.ts";

/** File managers and other tools create and change these files automatically. */
const CLUTTER = /(^|\/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|\.git|__pycache__)$/;

/** The files in which programs store keys and passwords. Each pattern matches the end of a path. */
const CREDENTIALS = [
  /\.env([._-][^/]*|~)?|[^/]+\.env|\.envrc(\.[^/]+)?|\.flaskenv|\.dev\.vars|\.streamlit\/secrets\.toml/,
  /\.npmrc|\.pypirc|\.cargo\/credentials(\.toml)?|\.gem\/credentials|\.docker\/config\.json|\.dockercfg/,
  /[._]netrc|\.git-credentials|\.config\/gh\/hosts\.yml|\.pgpass|\.my\.cnf|\.vault-token/,
  /id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.ssh\/(?!config$|known_hosts|authorized_keys)[^/]+(?<!\.pub)|\.gnupg\/.+/,
  /\.aws\/(credentials|(sso|cli)\/.+)|\.s3cfg|\.boto|\.azure\/([^/]*token[^/]*|service_principal[^/]*)|\.kube\/config/,
  /\.config\/gcloud\/.+|application_default_credentials\.json|\.terraformrc|credentials\.tfrc\.json/,
  /\.claude\/\.credentials\.json|\.codex\/auth\.json|\.gemini\/oauth_creds\.json|opencode\/auth\.json/,
  /\.codex\/\.credentials\.json|\.gemini\/(mcp-oauth-tokens[^/]*|google_accounts\.json|gemini-credentials\.json)|opencode\/mcp-auth\.json/,
  /(\.|\.cache\/)huggingface\/(token|stored_tokens)|\.kaggle\/kaggle\.json/,
];
const CREDENTIAL = new RegExp(`(^|/)(${CREDENTIALS.map(({ source }) => source).join("|")})$`, "i");

/** Matches templates such as `.env.example`, which only show what to fill in. */
const EXAMPLE = /(^|[/._-])(example|sample|template|tpl|dist|defaults?|schema)(\.[^/]*)?$/i;

export function isClutter(path: string): boolean {
  return CLUTTER.test(path);
}

export function isCredential(path: string): boolean {
  return CREDENTIAL.test(path) && !EXAMPLE.test(path.slice(path.lastIndexOf("/") + 1));
}

/** A credential file is kept if `include` names it or a folder that contains it. */
export function isLeftOut(path: string, isFolder: boolean, include: readonly string[]): boolean {
  if (isClutter(path)) return true;
  // A folder named .env is a Python environment, which works only where it was created.
  const isSuspect = isFolder ? /(^|\/)\.env$/.test(path) : isCredential(path);
  return isSuspect && !include.some((named) => path === named || path.startsWith(`${named}/`));
}

/** Applies a workspace's `include` and `exclude` to the paths of one of its repositories. */
export class PathFilter {
  /** Filters with the same key give the same answers. */
  readonly key: string;
  readonly #include: readonly string[];
  readonly #exclude: string[];
  readonly #folder: string;

  /** `folder` is where the repository is in the workspace. It is empty or ends with a slash. */
  constructor(include: readonly string[], exclude: string[], folder = "") {
    this.key = JSON.stringify([include, exclude, folder]);
    [this.#include, this.#exclude, this.#folder] = [include, exclude, folder];
  }

  /** The paths under `include` that are in this repository. */
  get included(): string[] {
    return this.#include.flatMap((path) => (path.startsWith(this.#folder) ? path.slice(this.#folder.length) : []));
  }

  within(folder: string): PathFilter {
    return new PathFilter(this.#include, this.#exclude, this.#folder + folder);
  }

  /** Here and below, the path of a folder ends with a slash. */
  excludes(path: string): boolean {
    return this.#exclude.length > 0 && matcherOf(this.#exclude)(this.#folder + path);
  }

  /** Committed clutter is kept, because it is harmless and removing it would change the commit ids. */
  hidesCommitted(path: string): boolean {
    const name = path.replace(/\/$/, "");
    return this.excludes(path) || (!isClutter(name) && isLeftOut(name, name !== path, this.included));
  }
}
