export function formatDollars(amount: number | null): string {
  if (amount === null) return "unknown";
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}

export function formatCost(of: { cost: number | null; knownCost: number; scripted: boolean }): string {
  const text =
    of.cost === null && of.knownCost > 0 ? `at least ${formatDollars(of.knownCost)}` : formatDollars(of.cost);
  return of.scripted && of.knownCost > 0 ? `${text} (scripted tokens at real prices)` : text;
}

export function formatDuration(seconds: number): string {
  if (seconds < 59.5) return `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatThousands(n: number): string {
  return n.toLocaleString("en-US");
}

export const MIB = 1024 * 1024;
