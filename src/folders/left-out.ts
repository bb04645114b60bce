// Decides which files of an input folder are left out. Paths are relative to that folder.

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
