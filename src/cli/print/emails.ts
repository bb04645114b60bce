import { excerpt, truncateList } from "../../base/text.ts";
import { type Lines, styled } from "../text.ts";

const MAX_EMAILS_SHOWN = 3;

/** Warns that Git histories hold these addresses. `opening` is the sentence's subject and verb. */
export function emailLines(opening: string, emails: string[]): Lines {
  if (emails.length === 0) return [];
  const shown = truncateList(emails, MAX_EMAILS_SHOWN).map((email) => excerpt(email));
  const warning = `${opening} the names and email addresses of commit authors: ${shown.join(", ")}.`;
  return ["", styled("yellow", `${warning} To keep them private, lock the experiment without \`history\`.`)];
}
