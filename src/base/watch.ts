/** How a long command keeps its caller informed, and how the caller stops it. */
export interface Watch {
  /** Stops the work cleanly. The record is sealed and can be resumed. */
  signal?: AbortSignal;
  /** Called with a progress message when a slow setup step, such as an install, begins. */
  onNote?: (message: string) => void;
}
