import { type ComponentChild, Fragment, type VNode } from "preact";

/** Names with their values; those without one are left out. */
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
