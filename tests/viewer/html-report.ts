// Edits an HTML report, and checks a pack with it in a browser.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { scratch } from "../support/study.ts";
import { openPage } from "./browser.ts";

/** Returns a copy of the report in which `edit` has changed one resource in place. */
export function editResource(file, key, edit) {
  const html = readFileSync(file, "utf8");
  const [element, packed] = html.match(new RegExp(`id="${key}">([^<]+)`));
  const value = JSON.parse(gunzipSync(Buffer.from(packed, "base64")));
  edit(value);
  return saveFile(
    "edited.html",
    html.replace(element, `id="${key}">${gzipSync(JSON.stringify(value)).toString("base64")}`),
  );
}

export function saveFile(name, content) {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

/** `check(pack)` chooses the file, and returns the text of the answer. */
export async function openReport(browser, file) {
  const opened = await openPage(browser, pathToFileURL(file).href);
  const card = opened.page.getByRole("region", { name: "Check a pack" });
  const answer = async () => {
    await card.locator("[role=status] strong").waitFor({ timeout: 300_000 });
    return card.locator("[role=status]").textContent();
  };
  const check = async (pack) => {
    await opened.go("verification");
    await card.getByLabel("Choose a pack").setInputFiles(pack);
    return answer();
  };
  return { ...opened, card, answer, check };
}
