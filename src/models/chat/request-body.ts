import type { Fields } from "../../wire/json.ts";
import type { RequestTemplate } from "../../wire/writer.ts";

/** The JSON body of a request whose history grows. Each item is serialized once, when it is appended. */
export class RequestBody {
  /** The body up to the end of the history's last item. */
  #chunks: Buffer[];
  /** The rest of the body, from the bracket that closes the history. */
  readonly #ending: Buffer;
  #isEmpty = true;

  constructor({ leadingFields, firstItems = [], trailingFields }: RequestTemplate, historyField: string) {
    const start = JSON.stringify({ ...leadingFields, [historyField]: [] }).slice(0, -"]}".length);
    this.#chunks = [Buffer.from(start)];
    this.#ending = Buffer.from(trailingFields ? `],${JSON.stringify(trailingFields).slice("{".length)}` : "]}");
    this.append(firstItems);
  }

  append(items: Fields[]): void {
    for (const item of items) {
      this.#chunks.push(Buffer.from(`${this.#isEmpty ? "" : ","}${JSON.stringify(item)}`));
      this.#isEmpty = false;
    }
  }

  toBuffer(): Buffer {
    const body = Buffer.concat([...this.#chunks, this.#ending]);
    this.#chunks = [body.subarray(0, -this.#ending.length)];
    return body;
  }
}
