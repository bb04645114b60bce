/** Each function is called after the test file that added it has finished. */
export const cleanups = [];
