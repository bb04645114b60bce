// What a given folder holds that is not given. Paths are relative to that folder.

/** Left by file managers and version control, which change them without being asked. */
const CLUTTER = /(^|\/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|\.git|__pycache__)$/;

/** Where programs keep keys and passwords. Each matches the end of a path. */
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

/** Such as `.env.example`, which a project ships to show what to fill in. */
const EXAMPLE = /(^|[/._-])(example|sample|template|tpl|dist|defaults?|schema)(\.[^/]*)?$/i;

export function isClutter(path: string): boolean {
  return CLUTTER.test(path);
}

export function isCredential(path: string): boolean {
  return CREDENTIAL.test(path) && !EXAMPLE.test(path.slice(path.lastIndexOf("/") + 1));
}

/** `include` admits the credential files that it names, and those in a folder that it names. */
export function isLeftOut(path: string, isFolder: boolean, include: readonly string[]): boolean {
  if (isClutter(path)) return true;
  // A folder named .env is a Python environment, which works only where it was made.
  const isSuspect = isFolder ? /(^|\/)\.env$/.test(path) : isCredential(path);
  return isSuspect && !include.some((named) => path === named || path.startsWith(`${named}/`));
}
