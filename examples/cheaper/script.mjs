// Plays both models of experiment.yaml, without a key. The result is planted, so it is no finding about a model: both
// are one day out if the count is a multiple of 9, and the small one is also one day out if it is a multiple of 31.
export default function script({ model, said }) {
  const [, from, to] = said.match(/after (.+?) is (.+?)\?/) ?? [];
  if (!from) return "Which two dates do you mean?";
  const days = (Date.parse(`${to} UTC`) - Date.parse(`${from} UTC`)) / 86_400_000;
  const isSmall = model.includes("haiku");
  const answer = days % 9 === 0 || (isSmall && days % 31 === 0) ? days + 1 : days;
  const text = `Counting whole years first, then the months left over…\n\nThat makes **${answer}**.`;
  return { text, usage: { input: 620, output: (isSmall ? 180 : 120) + (days % 240) } };
}
