// Finds the folder listings in a part of a lock by following its schema, so that a new folder needs no code here.
import * as z from "zod";
import { FileEntry } from "../base/files.ts";

export function isListingSchema(schema: z.core.$ZodType | undefined): boolean {
  return schema instanceof z.ZodArray && schema.element === FileEntry;
}

/** Returns every listing that `schema` declares in `value`. */
export function findListings(schema: z.core.$ZodType, value: unknown): FileEntry[][] {
  if (typeof value !== "object" || value === null) return [];
  if (isListingSchema(schema)) return [value as FileEntry[]];
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return findListings(schema.unwrap(), value);
  if (schema instanceof z.ZodArray) return Object.values(value).flatMap((item) => findListings(schema.element, item));
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries<z.ZodType>(schema.shape).flatMap(([key, part]) => findListings(part, Reflect.get(value, key)));
}
