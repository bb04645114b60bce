export interface Statement {
  name: string;
  text: string;
  /** The text is quoted from the lock word for word. */
  exact: boolean;
  /** The statement belongs in a summary. */
  essential: boolean;
}

export interface Methods {
  design: Statement[];
  /** The settings that are the same in every arm. */
  shared: Statement[];
  /** Each value of each setting that differs. `where` names the arms that have the value, by their level if possible. */
  varied: (Statement & { arms: string[]; where: string })[];
  measuring: Statement[];
  /** A sentence that says what a comparison is limited to. It is empty if there is no such limit. */
  scope: string;
}
