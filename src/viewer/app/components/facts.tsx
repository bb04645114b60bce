import { type ComponentChild, Fragment, type VNode } from "preact";

/** A list of names and values. Names without a value are omitted. */
export function Facts({ facts }: { facts: Record<string, ComponentChild> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
