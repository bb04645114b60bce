/**
 * Generates numbers in [0, 1) with Marsaglia's xorshift. The seed is fixed, so a record always gives the same figures.
 */
export function seededRandom(): () => number {
  const state = Int32Array.of(0x2545f491);
  return () => {
    let bits = state[0] ?? 0;
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    bits ^= bits << 5;
    state[0] = bits;
    return (bits >>> 0) / 2 ** 32;
  };
}

/** Moves `count` randomly chosen items to the front, as in a partial Fisher-Yates shuffle. */
export function shuffleFront(deck: Float64Array, count: number, random: () => number): void {
  for (let at = 0; at < count; at++) {
    const other = at + Math.floor(random() * (deck.length - at));
    const drawn = deck[other] ?? 0;
    deck[other] = deck[at] ?? 0;
    deck[at] = drawn;
  }
}
