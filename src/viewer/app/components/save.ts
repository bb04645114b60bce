/** Makes the browser download `content` as a file. */
export function saveFile(name: string, content: BlobPart): void {
  // With this MIME type, the browser never displays the content, even if the user opens the URL directly.
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
