// A field declares one value of the experiment file: what kind of value it is, how it is validated and how it is read.
// Merging, templates, differences and forks all follow these declarations.
import * as z from "zod";
import type { FileEntry } from "../../base/files.ts";
import type { WorkspaceChoice } from "../folder-listings.ts";
import type { Path, ReportProblem } from "../problems.ts";

/**
 * A value takes three forms. `Written` is the value in the YAML file. `Source` is the value after its files have been
 * read and its short forms expanded, which is how a lock stores it. `Filled` is the value after its templates are filled.
 */
export interface Field<Written = unknown, Source = unknown, Filled = Source> {
  /** A `json` value is kept as it was written. `map`, `named` and `list` contain other fields. */
  kind: "json" | "text" | "folder" | "map" | "named" | "list";
  schema: z.ZodType<Written>;
  read(written: Written, path: Path, reader: Reader): Source;
  /** Returns the field of the part that has this key, name or index. */
  fieldOfPart?(key: string | number): Field | undefined;
  /** A level replaces the whole value. By default, a level's map is merged into the experiment's. */
  isAtomic?: boolean;
  /** The text must be the same in every run, so its template cannot use a task's value. */
  isFixed?: boolean;
  /** This property is never set. It only carries the type. */
  filled?: [Filled];
}

/** Gives a field access to the YAML document and to the files that it names. */
export interface Reader {
  /** Returns the keys of the map at this path, in the order of the file. */
  keysAt(path: Path): string[];
  fileText(file: string, path: Path): string;
  /** Checks a text that is written in the YAML file itself, and returns it. */
  inlineText(text: string, path: Path): string;
  /** Returns the characters that YAML parsed as this number or Boolean. */
  asWritten(value: number | boolean, path: Path): string;
  folder(request: FolderSetting, path: Path): FileEntry[];
  reportProblem: ReportProblem;
}

export interface FolderSetting {
  folder: string;
  include: string[];
  use: FolderUse;
  /** Only a participant's or a task's workspace has this. */
  workspace?: WorkspaceChoice;
}

/** An agent can read a `workspace` folder. A `check` folder must stay hidden from it. */
export type FolderUse = "workspace" | "check";

/** Wherever a field is expected, a Zod schema declares a value that is kept as it was written. */
export type FieldLike = Field | z.ZodType;

export type WrittenOf<F> = F extends z.ZodType<infer T> ? T : F extends Field ? z.infer<F["schema"]> : never;
export type SourceOf<F> = F extends z.ZodType<infer T> ? T : F extends Field ? ReturnType<F["read"]> : never;
export type FilledOf<F> = F extends z.ZodType<infer T> ? T : F extends { filled?: [infer T] } ? T : never;

/** The field that `F` declares, which also accepts the values `Extra`. */
type Widened<F, Extra> = Field<WrittenOf<F> | Extra, SourceOf<F> | Extra, FilledOf<F> | Extra>;

export function json<T>(schema: z.ZodType<T>): Field<T, T> {
  return { kind: "json", schema, read: (written) => written };
}

/** The field of any value that has no declaration of its own, such as a part of a `json` value. */
export const ANY_JSON: Field = json(z.unknown());

export function toField(field: FieldLike): Field {
  return field instanceof z.ZodType ? json(field) : field;
}

export function atomic<F extends FieldLike>(field: F): Widened<F, never> {
  return { ...toField(field), isAtomic: true } as Widened<F, never>;
}

export function nullable<F extends FieldLike>(field: F): Widened<F, null> {
  const inner = toField(field);
  const read: Field["read"] = (written, path, reader) => (written === null ? null : inner.read(written, path, reader));
  return { ...inner, schema: inner.schema.nullable(), read } as Widened<F, null>;
}

export function required<F extends FieldLike>(field: F, description: string): Widened<F, never> {
  const inner = toField(field);
  return { ...inner, schema: inner.schema.describe(description) } as Widened<F, never>;
}

/** Declares a key that may be left out, but may not be null. */
export function optional<F extends FieldLike>(field: F, description: string): Widened<F, undefined> {
  const inner = toField(field);
  return { ...inner, schema: inner.schema.optional().describe(description) } as Widened<F, undefined>;
}

export interface SettingOptions {
  /** The lock holds the setting under its name in camel case, and holds this value if the setting is not given. */
  default?: unknown;
  /** The lock holds the setting under its name in camel case, unless it is empty or not given. */
  omitIfEmpty?: true;
  /** The methods section of a report states a participant's setting under this name. */
  label?: string;
}

/**
 * Declares a key that may be left out, or cleared with null. Editors show the description as help, and `{default}` in it
 * stands for the default.
 */
export function setting<F extends FieldLike, const Options extends SettingOptions = Record<never, never>>(
  field: F,
  description: string,
  options?: Options,
): Widened<F, null | undefined> & Options {
  const help = description.replace("{default}", () => String(options?.default));
  return { ...optional(nullable(toField(field)), help), ...options } as Widened<F, null | undefined> & Options;
}

/** Gives a field a definition of its own in the published JSON Schema. */
export function withId<F extends Field>(id: string, field: F): F {
  return { ...field, schema: field.schema.meta({ id }) };
}

/** Lets a field be written in other forms, such as a short form. `read` turns each form into the field's source. */
export function writtenAs<F extends Field, Written>(
  field: F,
  schema: z.ZodType<Written>,
  read: (written: Written, path: Path, reader: Reader) => SourceOf<F>,
): Field<Written, SourceOf<F>, FilledOf<F>> {
  return { ...field, schema, read } as Field<Written, SourceOf<F>, FilledOf<F>>;
}
