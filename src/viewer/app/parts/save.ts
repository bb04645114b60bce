/** Hands the browser a file to save. */
export function save(name: string, content: BlobPart): void {
  // With this type, even an address that is opened by hand is saved and not shown.
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
