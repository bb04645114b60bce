/**
 * Calls `expire` after `seconds`, plus the time by which `delay` grows meanwhile. Returns the function that cancels it.
 */
export function setFairTimeout(expire: () => void, seconds: number, delay: () => number): () => void {
  const now = (): number => performance.now() / 1000 - delay();
  const end = now() + seconds;
  const check = (): void => {
    const left = end - now();
    if (left > 0) timer = setTimeout(check, left * 1000);
    else expire();
  };
  let timer = setTimeout(check, seconds * 1000);
  return () => clearTimeout(timer);
}
