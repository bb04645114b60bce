/**
 * Compiles a check's `pattern`: a JavaScript regular expression that may start with flags such as `(?i)`. Throws if it
 * is invalid.
 */
export function compileCheckPattern(written: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(written) ?? [];
  const source = written.slice(prefix.length);
  // Only `\p{...}` needs the Unicode mode, which refuses harmless escapes such as `\:`.
  return new RegExp(source, /\\[pP]\{/.test(source) ? `${flags}u` : flags);
}
