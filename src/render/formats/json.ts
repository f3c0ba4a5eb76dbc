/** The controls that JSON.stringify leaves as they are, and that a terminal would act on. */
const LEFT_UNESCAPED = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export function toJson(value: object): string {
  const asEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, 2).replace(LEFT_UNESCAPED, asEscape)}\n`;
}
