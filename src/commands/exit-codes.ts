export const EXIT = { done: 0, checkFailed: 1, couldNotRun: 2 } as const;
