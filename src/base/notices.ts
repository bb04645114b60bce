/** Goes with everything that a scripted model had a part in, wherever it is shown. */
export const SCRIPTED_NOTICE = "Scripted model: this tests the set-up and is no finding about any model.";
