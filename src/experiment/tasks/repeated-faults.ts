// Reports a fault that many rows or tasks share only once.
import { count, truncateList } from "../../base/text.ts";

const MAX_NAMED = 3;

export class RepeatedFaults {
  readonly #byKind = new Map<string, { message: string; places: Set<string> }>();

  /** Faults of one `kind` are reported with the first one's `message`. `place` is a short name, such as "line 3". */
  add(kind: string, place: string, message: string): void {
    const fault = this.#byKind.get(kind) ?? { message, places: new Set() };
    fault.places.add(place);
    this.#byKind.set(kind, fault);
  }

  /** One message for each kind of fault. `noun` says what the places are, such as "row". */
  messages(noun: string): string[] {
    return [...this.#byKind.values()].map(({ message, places }) => {
      const others = [...places].slice(1);
      if (others.length === 0) return message;
      const named = truncateList(others, MAX_NAMED).join(", ");
      return `${message} The same applies to ${count(others.length, `other ${noun}`)}: ${named}.`;
    });
  }
}
