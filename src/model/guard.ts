/** The plugin's module sets this variable to the id of the session that it guards. */
export const MODULE_VARIABLE = "SUBCOST_MODULE";
/** And this one to the model of that session's main conversation. */
export const MAIN_MODEL_VARIABLE = "SUBCOST_MAIN_MODEL";

/** How the guard begins to say that it corrected a launch. A stream shows a correction only by these words. */
export const CORRECTED_LAUNCH = "Corrected the model of a launch of ";
