export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** A `Date` holds no later moment. */
export const LATEST_SECOND = 8.64e12;
