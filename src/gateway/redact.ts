const REDACTED = "[redacted]";
/** A shorter key is a placeholder for a local server, and replacing it would damage ordinary words. */
const SHORTEST_SECRET = 8;

/** Takes a key out of what a server sends, even where chunks split it. */
export class Redactor {
  readonly #forms: string[];
  #held = "";

  constructor(key: string | null) {
    const secret = key !== null && key.length >= SHORTEST_SECRET;
    const inJson = JSON.stringify(key).slice(1, -1);
    this.#forms = secret ? [...new Set([key, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(key)])] : [];
  }

  text(text: string): string {
    return this.#forms.reduce((clean, form) => clean.replaceAll(form, REDACTED), text);
  }

  /** Holds back an end that may be the start of the key. */
  push(chunk: Buffer): Buffer {
    if (this.#forms.length === 0) return chunk;
    const text = this.text(this.#held + chunk.toString("latin1"));
    const longest = Math.max(...this.#forms.map(({ length }) => length));
    let from = Math.max(0, text.length - longest + 1);
    while (from < text.length && !this.#forms.some((form) => form.startsWith(text.slice(from)))) from++;
    this.#held = text.slice(from);
    return Buffer.from(text.slice(0, from), "latin1");
  }

  flush(): Buffer {
    return Buffer.from(this.#held, "latin1");
  }
}
