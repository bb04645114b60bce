// Model APIs refuse a blank message, and no argument or variable can carry a NUL character.
import type { Fields } from "./fields/containers.ts";
import { toField } from "./fields/field.ts";
import { displayText, type PlannedText } from "./planned-text.ts";
import type { Path, ReportProblem } from "./problems.ts";

export function checkText(text: PlannedText | null | undefined, path: Path, reportProblem: ReportProblem): void {
  if (text == null) return;
  const shown = displayText(text);
  if (shown.trim() === "") reportProblem(path, "This text is empty. Write some text, or remove the key.");
  if (shown.includes("\0")) reportProblem(path, "This text contains a NUL character. Remove it.");
}

/** Checks each of the settings that `fields` declares as a text. */
export function checkTexts(fields: Fields, settings: object, reportProblem: ReportProblem): void {
  for (const [key, field] of Object.entries(fields)) {
    if (toField(field).kind === "text") checkText(Reflect.get(settings, key), [key], reportProblem);
  }
}
