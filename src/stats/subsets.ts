// The exact distribution of the sum of k values drawn without replacement from whole numbers that start at 0.
import { sum } from "../base/values.ts";
import { type Distribution, frequencies, hypergeometric } from "./distribution.ts";

/** Arithmetic steps left. Counting them, not time, makes the choice of method the same on every machine. */
export interface Effort {
  left: number;
}

export interface SubsetSums extends Distribution {
  /** The absolute error of a tail probability. */
  error: number;
}

/** Probabilities below exp(-DEPTH) are ignored. */
const DEPTH = 36;
/** The cost of one round of trigonometric calls, in arithmetic steps. */
const TRIGONOMETRY = 30;

/** `values` must be sorted. Returns undefined if the effort runs out. */
export function subsetSums(values: number[], k: number, effort: Effort): SubsetSums | undefined {
  const ones = sum(values);
  if ((values.at(-1) ?? 0) <= 1) return { ...hypergeometric(k, values.length - k, ones), error: 0 };
  const steps = (values.length * k * sum(values.slice(values.length - k))) / 4;
  if (values.length > 200 || steps > 2e7) return byFourier(values, k, effort);
  effort.left -= steps;
  return effort.left < 0 ? undefined : byCounting(values, k);
}

function byCounting(values: number[], k: number): SubsetSums {
  const width = sum(values.slice(values.length - k)) + 1;
  // ways[size * width + total] counts the subsets of the values so far.
  const ways = new Float64Array((k + 1) * width);
  ways[0] = 1;
  for (const [seen, value] of values.entries()) {
    const smallest = Math.max(1, k - (values.length - 1 - seen));
    for (let size = Math.min(k, seen + 1); size >= smallest; size--) {
      const row = size * width;
      for (let at = row + Math.min(width - 1, size * value); at >= row + value; at--) {
        ways[at] = (ways[at] ?? 0) + (ways[at - width - value] ?? 0);
      }
    }
  }
  const counts = ways.subarray(k * width);
  const all = sum(counts);
  return { first: 0, mass: counts.map((count) => count / all), error: 0 };
}

/**
 * Drawing each value with probability k / n, given that k were drawn, is drawing k without replacement. The joint
 * characteristic function of count and sum is then a product, which is inverted on a grid. Hoeffding's bound sets the
 * grid's size, and in a large sample nearly all of the function is negligible.
 */
function byFourier(values: number[], k: number, effort: Effort): SubsetSums | undefined {
  const n = values.length;
  const groups = [...frequencies(values)];
  const halfWidth = Math.ceil((values.at(-1) ?? 0) * Math.sqrt((Math.min(k, n - k) * DEPTH) / 2)) + 1;
  const first = Math.round((sum(values) * k) / n) - halfWidth;
  const size = 2 * halfWidth + 1;
  effort.left -= (size * groups.length * TRIGONOMETRY) / 3;
  if (effort.left < 0) return undefined;

  const mass = new Float64Array(size);
  for (let wave = 0; wave <= halfWidth; wave++) {
    const frequency = (2 * Math.PI * wave) / size;
    const [re, im] = characteristic(groups, n, k, frequency, effort);
    if (effort.left < 0) return undefined;
    if (re === 0 && im === 0) continue;
    effort.left -= size * TRIGONOMETRY;
    for (let at = 0; at < size; at++) {
      const angle = frequency * (first + at);
      mass[at] = (mass[at] ?? 0) + (wave === 0 ? 1 : 2) * (re * Math.cos(angle) + im * Math.sin(angle));
    }
  }
  const all = sum(mass);
  return { first, mass: mass.map((each) => each / all), error: 1e-10 };
}

/** The sum's characteristic function at one frequency, up to a constant factor. */
function characteristic(
  groups: [number, number][],
  n: number,
  k: number,
  frequency: number,
  effort: Effort,
): [number, number] {
  const q = k / n;
  let x = 0;
  let y = 0;
  for (const [value, count] of groups) {
    x += count * Math.cos(frequency * value);
    y += count * Math.sin(frequency * value);
  }
  // The product's modulus is at most exp(-q (1 - q) (n - alignment)).
  const negligible = (alignment: number) => q * (1 - q) * (n - alignment) > DEPTH;
  if (negligible(Math.hypot(x, y))) return [0, 0];
  const points = Math.ceil(Math.sqrt((n * DEPTH) / 2));
  let re = 0;
  let im = 0;
  for (let point = 0; point < points; point++) {
    const theta = (2 * Math.PI * point) / points;
    if (negligible(x * Math.cos(theta) - y * Math.sin(theta))) continue;
    effort.left -= 2 * groups.length * TRIGONOMETRY;
    let logModulus = 0;
    let phase = -theta * k;
    for (const [value, count] of groups) {
      const cos = Math.cos(theta + frequency * value);
      logModulus += (count / 2) * Math.log1p(Math.max(-1, -2 * q * (1 - q) * (1 - cos)));
      phase += count * Math.atan2(q * Math.sin(theta + frequency * value), 1 - q + q * cos);
    }
    re += Math.exp(logModulus) * Math.cos(phase);
    im += Math.exp(logModulus) * Math.sin(phase);
  }
  return [re, im];
}
