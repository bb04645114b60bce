// The fields that contain other fields.
import * as z from "zod";
import { getOwn } from "../../base/values.ts";
import { type Field, type FieldLike, type FilledOf, type SourceOf, toField, type WrittenOf } from "./field.ts";

/** A map whose order matters. It is stored as a list because canonical JSON sorts the keys of an object. */
export type Named<T> = { name: string; value: T }[];

export type Fields = Record<string, FieldLike>;

/** Makes each key optional whose value may be undefined. */
type WithOptionalKeys<T> = { [K in keyof T as undefined extends T[K] ? never : K]: T[K] } & {
  [K in keyof T as undefined extends T[K] ? K : never]?: T[K];
};
export type GroupSource<F> = WithOptionalKeys<{ [K in keyof F]: SourceOf<F[K]> }>;
export type GroupFilled<F> = WithOptionalKeys<{ [K in keyof F]: FilledOf<F[K]> }>;

export interface Group<F, Internal = Record<never, never>>
  extends Field<
    Record<string, unknown>,
    GroupSource<F> & Partial<GroupSource<Internal>>,
    GroupFilled<F> & Partial<GroupFilled<Internal>>
  > {
  fields: F;
}

/** Declares a map with known keys. PInspect adds the `internal` keys to a source itself, and a user cannot write them. */
export function group<F extends Fields, Internal extends Fields = Record<never, never>>(
  fields: F,
  internal?: Internal,
): Group<F, Internal> {
  const all = Object.fromEntries(Object.entries({ ...fields, ...internal }).map(([key, one]) => [key, toField(one)]));
  const shape = Object.fromEntries(Object.entries(fields).map(([key, one]) => [key, toField(one).schema]));
  return {
    kind: "map",
    fields,
    schema: z.strictObject(shape),
    fieldOfPart: (key) => getOwn(all, String(key)),
    read: (written, path, reader) => {
      const entries = Object.entries(written).map(([key, value]) => [
        key,
        getOwn(all, key)?.read(value, [...path, key], reader),
      ]);
      return Object.fromEntries(entries);
    },
  };
}

/** Declares a map whose keys the user chooses, and whose order does not matter. */
export function dictionary<F extends FieldLike>(
  keys: z.ZodType<string, string>,
  values: F,
): Field<Record<string, WrittenOf<F>>, Record<string, SourceOf<F>>, Record<string, FilledOf<F>>> {
  const part = toField(values) as Field<WrittenOf<F>, SourceOf<F>>;
  return {
    kind: "map",
    schema: z.record(keys, part.schema),
    fieldOfPart: () => part,
    read: (written, path, reader) =>
      Object.fromEntries(
        Object.entries(written).map(([key, value]) => [key, part.read(value, [...path, key], reader)]),
      ),
  };
}

/** Declares a map whose keys the user chooses, and whose order matters. A level's entries are merged in by name. */
export function named<F extends FieldLike>(
  names: z.ZodType<string, string>,
  values: F,
): Field<Record<string, WrittenOf<F>>, Named<SourceOf<F>>, Named<FilledOf<F>>> {
  const part = toField(values) as Field<WrittenOf<F>, SourceOf<F>>;
  return {
    kind: "named",
    schema: z.record(names, part.schema),
    fieldOfPart: () => part,
    read: (written, path, reader) =>
      reader
        .keysAt(path)
        .map((name) => ({ name, value: part.read(written[name] as WrittenOf<F>, [...path, name], reader) })),
  };
}

/** Declares a list. A level replaces the whole list. */
export function list<F extends FieldLike>(
  items: F,
  ...checks: z.core.$ZodCheck<unknown[]>[]
): Field<WrittenOf<F>[], SourceOf<F>[], FilledOf<F>[]> {
  const part = toField(items) as Field<WrittenOf<F>, SourceOf<F>>;
  return {
    kind: "list",
    schema: z.array(part.schema).check(...checks),
    fieldOfPart: () => part,
    read: (written, path, reader) => written.map((item, index) => part.read(item, [...path, index], reader)),
  };
}
