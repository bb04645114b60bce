// Finds the judges' API keys. A record does not store the path of its experiment's folder.
import { resolve } from "node:path";
import type { Model } from "../format/model.ts";
import { experimentFolderOf, findKey, readEnvFile } from "../models/keys.ts";

export interface KeyOptions {
  /** Where keys are read first. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** A file of `NAME=key` lines, read next. Then come the `.env` beside the record or its `results/`, and the current folder's. */
  keys?: string;
}

/** The keys that can be found for these models, as an environment. */
export function findJudgeKeys(
  models: Model[],
  record: string,
  { env = process.env, keys: file }: KeyOptions,
): NodeJS.ProcessEnv {
  const given = file === undefined ? {} : readEnvFile(file, "input");
  const beside = experimentFolderOf(record);
  const find = (name: string): string | undefined =>
    findKey(name, null, env) ?? findKey(name, beside, given) ?? findKey(name, resolve(), {});
  return Object.fromEntries(models.flatMap(({ keyEnv }) => (keyEnv === null ? [] : [[keyEnv, find(keyEnv)]])));
}
