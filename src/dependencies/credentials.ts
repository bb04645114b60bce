// Knows the tokens and passwords of the user's mirrors, to keep them out of what an install makes and prints.
import { unescape as percentDecode } from "node:querystring";
import { isMap } from "../base/values.ts";

const SECRET_KEYS = /(token|password|_auth|auth_?ident)$/i;
/** A shorter text, such as the password "admin", also occurs in files by chance. It counts only in a URL or a setting. */
const MIN_UNIQUE_LENGTH = 12;

export class Credentials {
  readonly #secrets = new Set<string>();

  /** Remembers the credentials in parsed settings, and returns the URLs that those settings name. */
  findIn(settings: unknown, key = ""): string[] {
    if (Array.isArray(settings)) return settings.flatMap((item) => this.findIn(item, key));
    if (isMap(settings)) return Object.entries(settings).flatMap(([name, value]) => this.findIn(value, name));
    if (typeof settings !== "string") return [];
    if (SECRET_KEYS.test(key)) this.#add(settings);
    const urls = (settings.match(/https?:\/\/\S+/g) ?? []).filter((url) => URL.canParse(url));
    for (const { username, password } of urls.map((url) => new URL(url))) {
      // Some mirrors take the token as the user's name.
      for (const secret of [password || username, percentDecode(password || username)]) this.#add(secret);
      if (username) this.#add(Buffer.from(percentDecode(`${username}:${password}`)).toString("base64"));
    }
    return urls;
  }

  redact(text: string): string {
    const longestFirst = [...this.#secrets].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
  }

  /** `read` is called only if there are credentials to look for. */
  areIn(read: () => Iterable<Buffer>): boolean {
    const forms = [...this.#secrets].flatMap((secret) =>
      secret.length >= MIN_UNIQUE_LENGTH
        ? secret
        : [`:${secret}@`, `/${secret}@`, `oken="${secret}"`, `_password="${secret}"`],
    );
    if (forms.length === 0) return false;
    const overlap = Math.max(...forms.map((form) => Buffer.byteLength(form)));
    let window: Buffer = Buffer.alloc(0);
    for (const piece of read()) {
      window = Buffer.concat([window.subarray(-overlap), piece]);
      if (forms.some((form) => window.includes(form))) return true;
    }
    return false;
  }

  #add(secret: string): void {
    if (secret !== "") this.#secrets.add(secret);
  }
}
