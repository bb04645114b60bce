// The pages in docs/format/ must describe the schemas in src/format/.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import * as z from "zod";
import { FileEntry } from "../../src/base/files.ts";
import { Sha256, sha256 } from "../../src/base/hash.ts";
import { packagePath } from "../../src/base/package.ts";
import { Parts } from "../../src/format/body.ts";
import { Design } from "../../src/format/design.ts";
import { Entry } from "../../src/format/entries.ts";
import { Block, Event } from "../../src/format/events.ts";
import { KeyOrder } from "../../src/format/key-order.ts";
import { Lock } from "../../src/format/lock.ts";
import { Name } from "../../src/format/names.ts";
import { Tally } from "../../src/format/tally.ts";

const readPage = (name) => readFileSync(packagePath(`docs/format/${name}.md`), "utf8");

function toJsonSchema(schema) {
  const { $schema, $defs, ...rest } = z.toJSONSchema(schema, { unrepresentable: "any" });
  return rest;
}

/** The types that the notation defines without a table of fields. */
const BASIC_TYPES = { Hash: Sha256, Name, Path: KeyOrder.shape.at, Entry: FileEntry, Block, Body: Parts };
const basicTypes = Object.entries(BASIC_TYPES).map(([name, schema]) => [name, toJsonSchema(schema)]);
const findBasicType = (schema) => basicTypes.find(([, basic]) => isDeepStrictEqual(basic, schema))?.[0];
const listAlternatives = (schema) => schema.anyOf ?? schema.oneOf ?? [];

/** Maps each type that has a table to its fields and their types. An optional field's name ends with `?`. */
function readTables(page) {
  const tables = new Map();
  for (const [, name, section] of page.matchAll(/^### (\w+)\n(.*?)(?=^#)/gms)) {
    const rows = [...section.matchAll(/^\| (`.+?`) \| `(.+?)` \|/gm)];
    const fields = rows.flatMap(([, names, type]) => names.match(/[\w?]+/g).map((field) => [field, type]));
    tables.set(name, Object.fromEntries(fields));
  }
  return tables;
}

/** Writes a schema in the page's notation. Each object that has a table is added to `described`. */
function writeType(schema, tables, described) {
  const write = (inner) => writeType(inner, tables, described);
  const basic = findBasicType(schema);
  if (basic) return basic;
  if ("const" in schema || schema.enum)
    return (schema.enum ?? [schema.const]).map((v) => JSON.stringify(v)).join(" or ");
  if (listAlternatives(schema).length > 0) return listAlternatives(schema).map(write).join(" or ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(write).join(", ")}]`;
  if (schema.items) {
    const isUnion = !findBasicType(schema.items) && (schema.items.enum || listAlternatives(schema.items).length > 0);
    return isUnion ? `(${write(schema.items)})[]` : `${write(schema.items)}[]`;
  }
  if (schema.type !== "object") return [schema.type ?? "JSON"].flat().join(" or ");
  if (!schema.properties) return `map<${write(schema.additionalProperties)}>`;

  const fields = Object.entries(schema.properties).map(([name, type]) => [
    schema.required?.includes(name) ? name : `${name}?`,
    write(type),
  ]);
  const sortNames = (names) => names.map((name) => name.replace("?", "")).sort();
  const names = sortNames(Object.keys(schema.properties));
  const [table] = [...tables].find(([, rows]) => isDeepStrictEqual(sortNames(Object.keys(rows)), names)) ?? [];
  if (!table) return `{ ${fields.map((field) => field.join(": ")).join(", ")} }`;
  if (!schema.required) return `partial ${table}`;
  described.set(table, Object.fromEntries(fields));
  return table;
}

/** Yields every schema inside `schema`, with its path. */
function* walkSchema(schema, path = "") {
  yield { schema, path };
  for (const inner of listAlternatives(schema)) yield* walkSchema(inner, path);
  if (schema.items) yield* walkSchema(schema.items, `${path}[]`);
  if (schema.additionalProperties) yield* walkSchema(schema.additionalProperties, `${path}.*`);
  for (const [name, inner] of Object.entries(schema.properties ?? {})) yield* walkSchema(inner, `${path}.${name}`);
}

test.each([
  ["lock", "the lock", Lock],
  ["events", "every event", Event],
  ["events", "a tally", Tally],
])("%s.md names every field of %s", (page, _, schema) => {
  // Blocks and bodies are specified in events.md, and file entries in lock.md.
  const text = readPage(page);
  const walked = [...walkSchema(toJsonSchema(schema))];
  const shared = page === "lock" ? ["Block", "Body"] : ["Entry"];
  const elsewhere = walked.filter(({ schema }) => shared.includes(findBasicType(schema))).map(({ path }) => path);
  const missing = walked.filter(({ path }) => {
    const field = /\.(\w+)$/.exec(path)?.[1];
    if (!field || elsewhere.some((outer) => path.startsWith(outer))) return false;
    return !new RegExp(`\`${field}\\??\`|[{,] ${field}\\??[:,]`).test(text);
  });
  expect(missing.map(({ path }) => path)).toEqual([]);
});

test("lock.md gives the type of every field of the lock", () => {
  const tables = readTables(readPage("lock"));
  const described = new Map();
  expect(writeType(toJsonSchema(Lock), tables, described)).toBe("Lock");
  expect(Object.fromEntries(tables)).toEqual(Object.fromEntries(described));
});

test("lock.md lists exactly the paths at which file entries can occur", () => {
  const [, listed] = /^### Where file entries occur\n.*?^```\n(.*?)\n```/ms.exec(readPage("lock"));
  const entries = [...walkSchema(toJsonSchema(Design))].filter(({ schema }) => findBasicType(schema) === "Entry");
  expect(listed.split("\n").sort()).toEqual(entries.map(({ path }) => path.replace(/^\.|\[\]$/g, "")).sort());
});

test("record.md has a row with all the fields of each ledger entry", () => {
  const lines = readPage("record").split("\n");
  for (const { shape } of Entry.options) {
    const row = lines.find((line) => line.startsWith(`| \`${shape.type.value}\` | \``)) ?? "";
    const missing = Object.keys(shape).filter((field) => !row.includes(`\`${field}\``));
    expect(missing, shape.type.value).toEqual(["type", "at"]);
  }
});

test("the example line in record.md is a valid first line of a ledger", () => {
  const [, line] = /^```jsonl\n(.*)\n/m.exec(readPage("record"));
  const { hash, event } = JSON.parse(line);
  expect(Entry.parse(event)).toEqual(event);
  expect(sha256("0".repeat(64) + line.slice(83, -1))).toBe(hash);
});
