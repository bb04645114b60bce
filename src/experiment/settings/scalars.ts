// The plain values that several settings accept.
import * as z from "zod";
import { Name } from "../../format/names.ts";
import { MAXIMA } from "../maxima.ts";

const NAME_RULE = `A name has at most ${MAXIMA.nameLength} letters, digits and . _ + -, and starts with a letter or digit.`;

/** A name that the user chooses, such as the name of a model, a level or a check. */
export const Key = z
  .string()
  .refine((key) => key.length <= MAXIMA.nameLength && Name.safeParse(key).success, NAME_RULE);
export const NonEmpty = z.string().min(1);
export const Count = z.int().min(1).max(1_000_000_000);
export const Minutes = z.number().positive().max(20_000);
export const Dollars = z.number().positive();
