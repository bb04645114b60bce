// JavaScript moves keys that are whole numbers to the front of a map, in PInspect and in most agent programs.
import { isMap } from "../base/values.ts";
import { isOrdered } from "../format/key-order.ts";
import type { Located } from "./document.ts";
import { type Path, type Problem, quoted } from "./problems.ts";

/** Finds the `properties` of a schema that cannot be sent in their written order. */
export function unsendableOrders({ value, position }: Located, path: Path = []): Problem[] {
  const inner = [...position.parts].flatMap(([key, part]) =>
    unsendableOrders({ value: Object(value)[key], position: part }, [...path, key]),
  );
  if (!isMap(value) || path.at(-1) !== "properties" || !isOrdered(path)) return inner;
  const written = [...position.parts.keys()];
  const moved = Object.keys(value).find((key, index) => key !== written[index]);
  if (moved === undefined) return inner;
  const message =
    `The property ${quoted(moved)} would not be sent in the position where you wrote it, because whole numbers are sent first and ` +
    `in ascending order. Start its name with a letter, such as ${quoted(`q${moved}`)}.`;
  return [{ path, message }, ...inner];
}
