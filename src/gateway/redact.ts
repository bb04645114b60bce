// Keeps the key and the user's account out of what is recorded or delivered. Only a server's errors are ever edited.
import { isSecret } from "../models/keys.ts";

const REDACTED = "[redacted]";
/** Shorter keys are not redacted, because they occur in so many words that errors would become unreadable. */
const SHORTEST_REDACTED = 8;

const OWNER = "(?:user|org|organi[sz]ation|account|project|workspace|team|tenant|subscription|customer)";
/** A quotation mark in JSON, which may be escaped because the JSON is nested in a string. */
const QUOTE = String.raw`\\{0,7}"`;
const ID_FIELD = new RegExp(
  String.raw`("${OWNER}[_-]?(?:id|uuid|number)${QUOTE}\s*:\s*)(?:(${QUOTE})[^"\\]*|\d+)`,
  "gi",
);
/** Where a word starts, which may be after an escape such as `\n` but never inside one. */
const START = String.raw`(?:(?<![\w\\])|(?<=\\[nrt]))`;
const IDS = new RegExp(
  [
    // Requiring a digit or a capital letter distinguishes an id from a code such as `user_unauthorized`.
    String.raw`${START}(?:org|user|proj|acct|wrkspc|team)[-_](?=[a-z]{0,64}[A-Z\d])[A-Za-z\d]{8,}`,
    String.raw`${START}[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`,
    String.raw`${START}\w[\w.+-]{0,63}@[a-z\d-]{1,63}(?:\.[a-z]{2,63}){1,4}`,
    String.raw`(?<=\bprojects\/|\/keys\/)[\w-]{6,}`,
    String.raw`(?<=\bproject(?:_number)?[:= ]'?|\b[Aa]ccount:? |\barn:aws:[\w-]{1,32}:[\w-]{0,32}:)\d{6,}`,
  ].join("|"),
  "g",
);
/**
 * The field in which Groq's errors quote the model. Without the bound, millions of escapes would overflow the stack.
 */
const MODEL_WORDS = /("failed_generation"\s*:\s*"[^"\\]*(?:\\.[^"\\]*){0,100000}")/;

export class Redactor {
  /** The key as it appears in plain text, in JSON and in a URL. */
  readonly #forms: string[] = [];
  readonly #secret: boolean;

  constructor(key: string | null) {
    this.#secret = key !== null && isSecret(key);
    if (key === null || key.length < SHORTEST_REDACTED) return;
    const inJson = JSON.stringify(key).slice(1, -1);
    this.#forms = [...new Set([key, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(key)])];
  }

  withoutKey(text: string): string {
    return this.#forms.reduce((clean, form) => clean.replaceAll(form, REDACTED), text);
  }

  /** Removes the key and account ids from an error body. Valid JSON stays valid. */
  error(bytes: Buffer): Buffer {
    const clean = (text: string): string =>
      this.withoutKey(text)
        .replace(ID_FIELD, (_all, name, quote) => name + (quote ? quote + REDACTED : "0"))
        .replace(IDS, REDACTED);
    const parts = bytes.toString("latin1").split(MODEL_WORDS);
    return Buffer.from(parts.map((part, index) => (index % 2 ? part : clean(part))).join(""), "latin1");
  }

  /** Whether the text contains a real key. A placeholder key does not count, because a model could say it by chance. */
  holdsSecret(text: string): boolean {
    return this.#secret && this.#forms.some((form) => text.includes(form));
  }

  /**
   * Returns a function that takes a stream's events in order and says whether each event completes the key. The key may
   * be split across events, so strings with the same field name are joined before they are searched.
   */
  secretFinder(): (event: Buffer) => boolean {
    if (!this.#secret) return () => false;
    const longest = Math.max(...this.#forms.map(({ length }) => length));
    const ends = new Map<string, string>();
    return (event) => {
      const text = event.toString();
      let found = this.holdsSecret(text);
      const join = (name: string, value: unknown): void => {
        if (typeof value !== "string") return;
        const joined = (ends.get(name) ?? "") + value;
        found ||= this.holdsSecret(joined);
        ends.set(name, joined.slice(-longest));
      };
      try {
        JSON.parse(/^data:(.*)/ms.exec(text)?.[1] ?? "0", join);
      } catch {
        // An event that is not JSON has already been searched as plain text.
      }
      return found;
    };
  }
}
