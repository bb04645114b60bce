// The fields that hold a text. A text may be written in the YAML file or come from a file of its own.
import * as z from "zod";
import type { PlannedText } from "../planned-text.ts";
import type { Field } from "./field.ts";

/** How a source stores a text in which `{{name}}` stands for a value. */
export interface SourceTemplate {
  $template: string;
}
export type SourceText = string | SourceTemplate;

const File = z.strictObject({ file: z.string().min(1).describe("A UTF-8 file inside the experiment's folder.") });
const StringOrFile = z.union([z.string(), File]);
export const Text = z
  .union([
    z.string(),
    File,
    z.strictObject({ template: StringOrFile.describe("A text in which {{name}} stands for a value.") }),
  ])
  .meta({ id: "text" });
type WrittenText = z.infer<typeof Text>;

/** A text that may be a template. */
export const TEXT: Field<WrittenText, SourceText, PlannedText> = {
  kind: "text",
  schema: Text,
  read(written, path, reader) {
    const readString = (value: z.infer<typeof StringOrFile>, at: typeof path): string =>
      typeof value === "string" ? reader.inlineText(value, at) : reader.fileText(value.file, at);
    if (typeof written === "string" || "file" in written) return readString(written, path);
    return { $template: readString(written.template, [...path, "template"]) };
  },
};

/** A text that may be a template, but must be the same in every run. */
export const FIXED_TEXT = { ...TEXT, isFixed: true } as Field<WrittenText, SourceText, string>;

/** A shell command. It is never a template, and it may be the name of a file without being a mistake. */
export const COMMAND: Field<z.infer<typeof StringOrFile>, string> = {
  kind: "text",
  schema: StringOrFile,
  read: (written, path, reader) => (typeof written === "string" ? written : reader.fileText(written.file, path)),
};

const Scalar = z.union([z.string(), z.number(), z.boolean()]);

/** A short text. A number or a Boolean is read as the characters that were written, so `1.10` stays `1.10`. */
export const SCALAR: Field<z.infer<typeof Scalar>, string> = {
  kind: "json",
  schema: Scalar,
  read: (written, path, reader) => (typeof written === "string" ? written : reader.asWritten(written, path)),
};

export const SCALAR_OR_FILE: Field<z.infer<typeof Scalar | typeof File>, string> = {
  kind: "text",
  schema: z.union([Scalar, File]),
  read: (written, path, reader) =>
    typeof written === "object" ? reader.fileText(written.file, path) : SCALAR.read(written, path, reader),
};
