// Reads where the user's package managers download from, with which credentials, and which certificates they trust.
// Their other settings are not passed on, because those would make the result depend on this machine.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import * as toml from "smol-toml";
import * as yaml from "yaml";
import { isMap } from "../base/values.ts";
import { endpointOf, formatEndpoint } from "../referee/addresses.ts";
import { Credentials } from "./credentials.ts";

export interface Mirrors {
  /** The user's mirrors, as entries of an allow list. */
  hosts: string[];
  variables: Record<string, string>;
  /** Settings files, by their paths in the sandbox's home. */
  files: Record<string, string>;
  credentials: Credentials;
  /** The variables that name the proxy of the user's network. They stay on the host. */
  proxies: NodeJS.ProcessEnv;
}

type Settings = Record<string, unknown>;

const NPM_KEYS = /^(registry|@[^:]+:registry|\/\/.+:(_authToken|_auth|_password|username)|always-auth|strict-ssl)$/;
const PIP_KEYS = ["index-url", "extra-index-url", "trusted-host"];
const UV_KEYS = ["index", "index-url", "extra-index-url", "index-strategy", "allow-insecure-host"];
const YARN_KEYS = [
  ...["npmRegistryServer", "npmAuthToken", "npmAuthIdent", "npmAlwaysAuth", "npmScopes", "npmRegistries"],
  ...["unsafeHttpWhitelist", "enableStrictSsl"],
];
const PASSED_VARIABLES =
  /^(UV_(INDEX\w*|DEFAULT_INDEX|EXTRA_INDEX_URL|INSECURE_HOST)|YARN_(REGISTRY|NPM_(REGISTRY_SERVER|AUTH_\w+|ALWAYS_AUTH)|UNSAFE_HTTP_WHITELIST)|COREPACK_NPM_\w+|BUN_CONFIG_(REGISTRY|TOKEN))$/;
const CERTIFICATE_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
];
const SYSTEM_CERTIFICATES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];
const CERTIFICATES_FILE = ".certificates.pem";

/** `sandboxHome` is the folder into which the files will be put. */
export function readMirrors(env: NodeJS.ProcessEnv, sandboxHome: string): Mirrors {
  const home = env.HOME ?? homedir();
  const config = env.XDG_CONFIG_HOME ?? join(home, ".config");
  const [npmAll, pipAll] = [readNpm(env, home, config), readPip(env, home, config)];
  const yarnAll = parseFile(join(home, ".yarnrc.yml"), (text) => withVariables(yaml.parse(text), env));
  const uvAll = parseFile(env.UV_CONFIG_FILE ?? join(config, "uv/uv.toml"), toml.parse, "/etc/uv/uv.toml");
  const bunAll = parseFile(
    join(home, ".bunfig.toml"),
    (text) => withVariables(toml.parse(text), env),
    join(config, ".bunfig.toml"),
  );
  const classicRegistry = /^"?registry"?\s+"?([^"\s]+)/m.exec(readText(join(home, ".yarnrc")))?.[1];

  const npm = pick(npmAll, (key) => NPM_KEYS.test(key));
  const yarn = pick(yarnAll, (key) => YARN_KEYS.includes(key));
  const bun = pick(bunAll.install, (key) => key === "registry" || key === "scopes");
  const uv = pick({ ...Object(uvAll.pip), ...uvAll }, (key) => UV_KEYS.includes(key));
  const variables = {
    ...(classicRegistry && { YARN_REGISTRY: classicRegistry }),
    ...Object.fromEntries(PIP_KEYS.flatMap((key) => (pipAll[key] ? [[toPipVariable(key), pipAll[key]]] : []))),
    ...pick(env, (name) => PASSED_VARIABLES.test(name)),
  } as Record<string, string>;

  const credentials = new Credentials();
  const urls = credentials.findIn([npm, yarn, bun, uv, variables]);
  const endpoints = urls.map(endpointOf);
  const logins = readLogins(env.NETRC ?? join(home, ".netrc"), new Set(endpoints.map(({ host }) => host)));
  credentials.findIn(logins);

  const certificateFiles = [
    ...SYSTEM_CERTIFICATES,
    ...CERTIFICATE_VARIABLES.map((name) => env[name]),
    ...[npmAll.cafile, pipAll.cert, yarnAll.httpsCaFilePath, Object(bunAll.install).cafile],
  ].filter((path) => typeof path === "string");
  const pems = [...rootCertificates, ...certificateFiles.map(readText), npmAll.ca?.replaceAll("\\n", "\n")].join("\n");
  // Such a file may also hold a private key, which stays here.
  const certificates = new Set(pems.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g));
  const files = {
    [CERTIFICATES_FILE]: `${[...certificates].join("\n")}\n`,
    ".npmrc": Object.entries(npm)
      .map(([key, value]) => `${key}=${JSON.stringify(value)}\n`)
      .join(""),
    ".yarnrc.yml": isEmpty(yarn) ? "" : yaml.stringify(yarn),
    ".bunfig.toml": isEmpty(bun) ? "" : toml.stringify({ install: bun }),
    ".uv.toml": isEmpty(uv) ? "" : toml.stringify(uv),
    ".netrc": logins
      .map(({ host, login, password }) => `machine ${host} login ${login} password ${password}\n`)
      .join(""),
  };
  const ownProxy =
    env.https_proxy || env.HTTPS_PROXY
      ? undefined
      : [npmAll["https-proxy"], npmAll.proxy, pipAll.proxy].find((url) => /^https?:/.test(url ?? ""));
  const trusted = CERTIFICATE_VARIABLES.map((name) => [name, `${sandboxHome}/${CERTIFICATES_FILE}`]);
  return {
    hosts: endpoints.map(formatEndpoint),
    variables: {
      ...variables,
      ...Object.fromEntries(trusted),
      ...(!isEmpty(uv) && { UV_CONFIG_FILE: `${sandboxHome}/.uv.toml` }),
    },
    files: Object.fromEntries(Object.entries(files).filter(([, text]) => text !== "")),
    credentials,
    proxies: {
      ...pick(env, (name) => /^(https?|no)_proxy$/i.test(name)),
      ...(ownProxy && { http_proxy: ownProxy, https_proxy: ownProxy }),
    } as NodeJS.ProcessEnv,
  };
}

/** npm, pnpm, Yarn 1 and Bun all read these settings. Later sources override earlier ones. */
function readNpm(env: NodeJS.ProcessEnv, home: string, config: string): Record<string, string> {
  const fromVariables = Object.entries(env).flatMap(([name, value]): [string, string][] => {
    const key = /^npm_config_(.+)/i.exec(name)?.[1];
    if (key === undefined || !value) return [];
    return [[key.startsWith("//") ? key : key.toLowerCase().replace(/(?!^)_/g, "-"), value]];
  });
  const own = Object.fromEntries(fromVariables);
  const files = [
    own.globalconfig ?? join(dirname(process.execPath), "../etc/npmrc"),
    join(config, "pnpm/rc"),
    own.userconfig ?? join(home, ".npmrc"),
  ];
  const fromFiles = files
    .flatMap((file) => parseIni(readText(file)))
    .map(({ key, value }) => withVariables([key, value], env));
  return Object.fromEntries([...fromFiles, ...fromVariables]);
}

function readPip(env: NodeJS.ProcessEnv, home: string, config: string): Record<string, string | undefined> {
  const folders = [
    "/etc/xdg/pip",
    "/etc",
    join(home, ".pip"),
    join(config, "pip"),
    join(home, "Library/Application Support/pip"),
  ];
  const files = [...folders.map((folder) => join(folder, "pip.conf")), env.PIP_CONFIG_FILE ?? ""];
  // An indented line continues the value above it.
  const lines =
    env.PIP_CONFIG_FILE === "/dev/null"
      ? []
      : files.flatMap((file) => parseIni(readText(file).replace(/\r?\n[ \t]+(?=\S)/g, " ")));
  const fromFiles = ["global", "install"].flatMap((name) => lines.filter(({ section }) => section === name));
  return Object.fromEntries([
    ...fromFiles.map(({ key, value }) => [key.replaceAll("_", "-"), value]),
    ...PIP_KEYS.map((key) => [key, env[toPipVariable(key)]]).filter(([, value]) => value),
  ]);
}

function toPipVariable(key: string): string {
  return `PIP_${key.toUpperCase().replaceAll("-", "_")}`;
}

/** Returns the entries of a .netrc for these hosts. */
function readLogins(file: string, hosts: Set<string>): { host: string; login: string; password: string }[] {
  return readText(file)
    .split(/(?:^|\s)(?=machine\s|default\s)/)
    .flatMap((entry) => {
      const [host, login, password] = ["machine", "login", "password"].map(
        (word) => new RegExp(`(?:^|\\s)${word}\\s+(\\S+)`).exec(entry)?.[1],
      );
      return host && login && password && hosts.has(host) ? { host, login, password } : [];
    });
}

function parseIni(text: string): { section: string; key: string; value: string }[] {
  let section = "";
  return text.split("\n").flatMap((line) => {
    section = /^\[(.+)\]\s*$/.exec(line)?.[1] ?? section;
    const [, key, value = ""] = /^\s*([^#;=\s][^=]*?)\s*=\s*(.*?)\s*$/.exec(line) ?? [];
    return key === undefined ? [] : { section, key, value: value.replace(/^(["'])(.*)\1$/, "$2") };
  });
}

/** Fills in the references to variables, with which such files keep their tokens out of the text. */
function withVariables<T>(value: T, env: NodeJS.ProcessEnv): T {
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)(?:\?|:?-([^}]*))?\}|^\$(\w+)$/g, (whole, braced, otherwise, plain) => {
      return env[braced ?? plain] ?? otherwise ?? (braced ? "" : whole);
    });
  return JSON.parse(JSON.stringify(value ?? null), (_, part) => (typeof part === "string" ? fill(part) : part));
}

/** A file that cannot be parsed is ignored, since the install may not use its package manager at all. */
function parseFile(path: string, parse: (text: string) => unknown, fallback = path): Settings {
  try {
    const parsed = parse(readText(existsSync(path) ? path : fallback));
    return isMap(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

function readText(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function pick(settings: unknown, isWanted: (key: string) => boolean): Settings {
  return Object.fromEntries(Object.entries(isMap(settings) ? settings : {}).filter(([key]) => isWanted(key)));
}

function isEmpty(settings: Settings): boolean {
  return Object.keys(settings).length === 0;
}
