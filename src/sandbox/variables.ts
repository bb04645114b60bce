// Adds the experiment's `env` to the variables of a sandbox.
import { PInspectError } from "../base/errors.ts";
import { getOwn } from "../base/values.ts";

const REFERENCE = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;

/** The /etc/profile of most images resets PATH in a login shell. This file, which it reads afterwards, undoes that. */
export const LOGIN_SCRIPT = {
  path: "/etc/profile.d/zz-path.sh",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: This is a shell script.
  text: 'if [ -n "${LOGIN_PATH-}" ]; then PATH=$LOGIN_PATH; fi\n',
};

/** `$NAME` stands for another variable of `env`, or else for the sandbox's own. `$$` stands for `$`. */
export function addVariables(own: Record<string, string>, env: Record<string, string> = {}): Record<string, string> {
  const expand = (name: string, referrers: string[]): string => {
    const written = referrers.includes(name) ? undefined : getOwn(env, name);
    const value =
      written?.replace(REFERENCE, (_, plain?: string, braced?: string) => {
        const other = plain ?? braced;
        return other === undefined ? "$" : expand(other, [...referrers, name]);
      }) ?? getOwn(own, name);
    if (value !== undefined) return value;
    throw new PInspectError(
      "input",
      `env.${referrers.at(-1)} uses $${name}, which is not set in the sandbox. The variables of this machine are never passed in. Write the value itself, or $$ for a dollar sign.`,
    );
  };
  const added = Object.fromEntries(Object.keys(env).map((name) => [name, expand(name, [])]));
  return { ...own, ...added, ...(added.PATH !== undefined && { LOGIN_PATH: added.PATH }) };
}
